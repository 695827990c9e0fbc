from sbmkit.commands import main

main()
