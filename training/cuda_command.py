"""`snippetizer check-cuda`."""

import click

from .presets import PRESETS
from .train_command import needs_train_extra


@click.command("check-cuda")
@click.option("--preset", "presets", type=click.Choice(list(PRESETS)), multiple=True, help="Check only these.")
@click.option("--steps", type=click.IntRange(2), default=40, show_default=True, help="Training steps for each.")
@click.option("--device", type=click.Choice(["cuda", "cpu"]), default="cuda", show_default=True)
def check_cuda(presets: tuple[str, ...], steps: int, device: str) -> None:
    """Check that each preset trains on the GPU and agrees with the CPU, and print its speed."""
    with needs_train_extra("The CUDA check"):
        import torch

        from . import cuda_check, devices

    failed = []
    with devices.join(device) as team:
        click.echo(f"{torch.cuda.get_device_name() if device == 'cuda' else 'CPU'}, PyTorch {torch.__version__}")
        click.echo(f"{'preset':22} batch  examples/s  loss before   after  loss error  gradient cosine")
        for preset in presets or PRESETS:
            result = cuda_check.check(preset, team, steps)
            click.echo(
                f"{preset:22} {result.batch_size:5} {result.examples_a_second:11,.0f} {result.before:12.3f} "
                f"{result.after:7.3f} {result.loss_error:11.2%} {result.cosine:16.4f}  "
                + ("ok" if result.passed else "FAILED")
            )
            failed += [] if result.passed else [preset]
    if failed:
        raise click.ClickException(f"These do not learn, or do not agree with the CPU: {', '.join(failed)}.")
