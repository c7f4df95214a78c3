"""The bundled artifacts, one directory each, named TASK-NAME."""
