from rowcast._cli import main

main()
