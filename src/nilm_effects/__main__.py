from nilm_effects.cli import main

main()
