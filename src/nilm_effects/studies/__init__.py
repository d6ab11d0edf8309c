"""Which jobs a config asks for, and the stages that the rules run."""
