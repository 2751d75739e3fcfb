from qrcd_eval.cli.app import main

main()
