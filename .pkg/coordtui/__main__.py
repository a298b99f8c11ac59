from coordtui.tui.cli import main

raise SystemExit(main())
