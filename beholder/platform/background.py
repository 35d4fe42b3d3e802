"""This app's background work. The settings gather the same two names from every app.

`JOB_KINDS` gives each kind's queue, title and function. Job rows store the short name, so the code behind it may move.
The sweeper calls each of `SWEEPS` about once a second.
"""

JOB_KINDS = {"import": ("bulk", "Import photos", "beholder.platform.importing.job.import_files")}
SWEEPS = [
    "beholder.platform.jobs.sweeper.recover_jobs",
    "beholder.platform.jobs.leftovers.clear_leftovers",
    "beholder.platform.safety_copies.erase_old_copies",
]
