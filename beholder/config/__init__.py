"""Settings, URLs and the processes that make up an installation."""
