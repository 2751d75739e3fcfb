from leaderboard.cli.app import main

main()
