from deltos.cli.app import main

main()
