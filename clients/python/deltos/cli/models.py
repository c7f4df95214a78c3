"""The `deltos models` command."""

import deltos
from deltos.cli import options, tables
from deltos_core import model_registry


def list_models(server: options.Server = None) -> None:
    """List the bundled models with their scores, or a server's models.

    \b
    deltos models
    deltos models --server 127.0.0.1:9000
    """
    if server is not None:
        with deltos.connect(server) as client:
            print(tables.format_table([("task", "name", "version"), *client.models()]))
        return
    from deltos_core import artifact  # pydantic is slow to import.

    rows = [("task", "name", "version", "MB", "licence", "scores")]
    for task in model_registry.TASKS:
        for directory in model_registry.list_bundled_models(task).values():
            manifest = artifact.verify_artifact(directory, task)
            size_mb = sum((directory / name).stat().st_size for name in manifest.files) / 1e6
            scores = "; ".join(
                f"{dataset}: "
                + ", ".join(f"{metric} {value:.2f}" for metric, value in metrics.items())
                for dataset, metrics in manifest.scores.items()
                if not dataset.endswith(" alone")
            )
            rows.append((*manifest.model, f"{size_mb:.1f}", manifest.licence, scores))
    print(tables.format_table(rows))
