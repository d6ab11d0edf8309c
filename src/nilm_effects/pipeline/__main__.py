"""The command of every job. It hands the job to the run's fork server, or else runs it itself."""

import sys

from nilm_effects.pipeline import fork_client

if (status := fork_client.submit(sys.argv[1:])) is not None:
    sys.exit(status)

from nilm_effects.pipeline.job import main

main(*sys.argv[1:])
