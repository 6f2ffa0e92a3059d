from blockpca.cli import main

main()
