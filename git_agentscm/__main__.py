from git_agentscm.interfaces.main import main

main()
