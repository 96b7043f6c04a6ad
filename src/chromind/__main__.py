from chromind.cli import main

raise SystemExit(main())
