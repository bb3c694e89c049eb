from eventcap.cli import main

main()
