"""Accounts, projects, images, pools and jobs."""
