"""Reads tasks from files, datasets and libraries.

To add a format, write a module that satisfies `source.TaskSource`, and list it in
`registry.TASK_SOURCES`.
"""
