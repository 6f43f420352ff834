from atypicality.cli.main import main

main()
