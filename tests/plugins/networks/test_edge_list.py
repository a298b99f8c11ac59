"""Edge lists as people have them. Each file that loads is the path 0-1-2-3 unless it says otherwise."""

import gzip

import pytest

import coordtui
from coordtui.engine import Run
from coordtui.plugins.networks import edge_file

PEOPLE = """
agents.person = { count = 4, actions.side = [0, 1], network.file = "edges.txt" }
transition.done = true
reward.all = 0
"""
PATH = [[1], [0, 2], [1, 3], [2]]


@pytest.fixture
def neighbours(scenario, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def load(content, count=4, **settings):
        (tmp_path / "edges.txt").write_bytes(content if isinstance(content, bytes) else content.encode())
        run = Run(scenario(PEOPLE, set={"agents.person": {"count": count, "network": settings}}).cells[0])
        return [run.evaluate(f"person[{member}].neighbours") for member in range(count)]

    return load


FILES = {
    "spaces": "0 1\n 1   2 \n2 3",
    "from one": "1 2\n2 3\n3 4\n",
    "gaps": "30 200\n10 20\n20 30\n",
    "tabs and spaces": "0\t1\n1 2\n2\t\t3\n",
    "semicolons": "von;nach;Gewicht\n0;1;0,5\n1;2;1,5\n2;3;2\n",
    "bom and crlf": "\ufeff0,1\r\n\r\n1, 2\r\n,\r\n2,3\r\n",
    "utf-16": "0\t1\r\n1\t2\r\n2\t3\r\n".encode("utf-16"),
    "gzip": gzip.compress(b"0 1\n1 2\n2 3\n"),
    "comments": "# a, b; c\n% sym\n0 1 # first, of all\n1 2\n2 3\n",
    "repeats and loops": "0 1\n1 0\n0 1\n1 1\n2 1\n2 3\n",
    "networkx": "0 1 {'weight': 4, 'kind': 'a'}\n1 2 {}\n2 3 {}\n",
    "numpy": "0.000e+00 1.000e+00\n1.000e+00 2.000e+00\n2.000e+00 3.000e+00\n",
    "pandas": ",u,v\n0,2,3\n1,0,1\n2,1,2\n",
    "gephi": "Id,Target,Source,Type\n7,1,0,Undirected\n8,2,1,Undirected\n9,3,2,\n",
    "title": "My survey\nDate,today\nfrom,to\n0,1\n1,2\n2,3\n",
    "times": "i j time\n0 1 0\n1 2 0\n2 3 5\n",
    "names": "d c\nc b\nb a\n",
    "names listed first": "a\nb\nc\nd\nd c\nc b\nb a\n",
    "names with a header": 'Source,Target\n"Lee, Ann",Bob Ng\nBob\xa0Ng,Nan\nNan,7\n',
    "names with an unusual header": "pupil,friend\nAnn,Bob\nBob,Cy\nCy,Dee\n",
    "names that could be a header": "source target\ntarget c\nc d\n",
    "names that are not UTF-8": "Zoë Zoé\nZoé c\nc d\n".encode("latin-1"),
}


@pytest.mark.parametrize("content", FILES.values(), ids=FILES)
def test_ordinary_files_load(neighbours, content):
    assert neighbours(content) == PATH


def test_a_first_edge_that_stands_apart_is_an_edge_if_the_count_needs_it(neighbours):
    assert neighbours("a b\nc d\n") == [[1], [0], [3], [2]]


@pytest.mark.parametrize("content", ["0 1\n2\n1 3\n", "a,b\nc,\nb,d\n", "1 2\n3 3\n2 4\n"])
def test_a_node_may_have_no_edges(neighbours, content):
    assert neighbours(content) == [[1], [0, 3], [], [1]]


@pytest.mark.parametrize(
    ("content", "settings", "expected"),
    [
        ("0 1\n1 3\n", {}, [[1], [0, 3], [], [1]]),
        ("1 2\n2 4\n", {}, [[1], [0, 3], [], [1]]),
        ("1 2\n2 3\n", {"first": 0}, [[], [2], [1, 3], [2]]),
        ("1 2\n2 3\n", {"first": 1}, [[1], [0, 2], [1], []]),
        ("a b\nb c\n", {}, [[1], [0, 2], [1], []]),
    ],
)
def test_members_that_the_file_leaves_out_have_no_neighbours(neighbours, content, settings, expected):
    with pytest.warns(UserWarning, match="leaves out 1 of the 4 members"):
        assert neighbours(content, **settings) == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("0 1\n1 2\n2 3\n3 4\n", ':4: there is no member for node "4": the population has 4, and the file 5'),
        ("a b\nb c\nc d\n\nd e\n", ':5: there is no member for node "e"'),
        ("0 1\n-1 1\n", ':2: there is no member for node "-1"'),
        ("1 2\n2 3\n", ": it has neither node 0 nor node 4"),
        ("0 1\n1 x\n2 3\n", ':2: "x" is not a whole number'),
        ("0 1\n1 2.5\n", ':2: "2.5" is not a whole number'),
        ("0,1\n#N/A,2\n2,3\n", ':2: "#N/A" is not a whole number'),
        ("0,1\n,2\n", ":2: a node is missing"),
        ("from\tto\tweight\n0\t1\t1\n1\t\t2\n", ":3: a node is missing"),
        ("0 1\n1 2 3\n", ":2: this line has 3 columns, but line 1 has 2"),
        ("0 1 0 0\n1 0 1 0\n0 1 0 1\n0 0 1 0\n", ":1: a weight of 0"),
        ("Ann Lee Bob Ng\n", ":1: it is unclear which two"),
        ("Ann Bob\nbob Cy\nCy Dee\nDee Ann\n", ':2: "bob" is "Bob" on line 1'),
        ("pupil,friend\nAnn,Bob\nBob,Cy\n", ':1: "pupil" and "friend" may be a header or an edge'),
        ("# nothing\nsource,target\n", ": it has no edges"),
        (b"PK\x03\x04\0\0", ":1: this is not plain text"),
        pytest.param("0 1 " * 5000, ":1: this line is too long", id="long"),
        pytest.param(gzip.compress(b"0 1\n" * 99)[:-9], ": this gzip file is damaged", id="gzip"),
    ],
)
def test_other_files_are_refused_with_the_line_and_the_cause(neighbours, content, message):
    with pytest.raises(coordtui.InputError) as raised:
        neighbours(content)
    assert f"edges.txt{message}" in str(raised.value)


def test_too_long_a_file_is_refused_before_it_is_parsed(neighbours, monkeypatch):
    monkeypatch.setattr(edge_file, "MAX_EDGES", 1000)
    with pytest.raises(coordtui.InputError, match="at most 1,000 lines"):
        neighbours(gzip.compress(b"\0\n" * 3000))


def test_a_missing_file_is_named(scenario):
    with pytest.raises(coordtui.InputError, match=r"absent\.txt: No such file"):
        scenario(PEOPLE, set={"agents.person.network.file": "absent.txt"})
