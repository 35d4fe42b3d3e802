"""What workers are forked from: the code of the jobs in FAULTS_KINDS, and their large networks."""

import os
from importlib import import_module

import numpy as np
from django.conf import settings
from django.utils.module_loading import import_string

from beholder.config.installation import load_django

load_django()
import_module("beholder.platform.jobs.worker")
kinds = os.environ["FAULTS_KINDS"].split()
for kind in kinds:
    import_string(settings.JOB_KINDS[kind][2])
if any(settings.JOB_KINDS[kind][0] == "neural" for kind in kinds):
    reviser, sampling = import_module("beholder.neural.reviser"), import_module("beholder.neural.sampling")
    # The checks of a finished revision write nothing, and would take most of the run's time.
    reviser.held_out_coalitions = reviser.trial_coalitions = lambda options: [
        sampling.draw_coalitions([options.r_min], 4, np.random.default_rng(0))
    ]
if any(kind.endswith("-depth") for kind in kinds):
    import_module("beholder.neural.depth").default_model()
if "screen" in kinds:
    import_module("beholder.neural.screening").default_screener()
