"""Turns stories, rewrites and headlines into the dataset folders that training reads."""
