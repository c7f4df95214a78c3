"""The Muon and LAMB optimizers, and the assignment of parameters to optimizers."""

from collections import defaultdict
from collections.abc import Collection, Iterable

import torch
from torch import Tensor, nn

_MOMENTUM = 0.95
_NEWTON_SCHULZ_COEFFICIENTS = (3.4445, -4.7750, 2.0315)
_NEWTON_SCHULZ_STEPS = 5
_MIN_MUON_DIMENSION = 65


def has_bfloat16(device: torch.device) -> bool:
    return device.type == "cuda" or torch.cpu._is_avx512_bf16_supported()


class Muon(torch.optim.Optimizer):
    """Orthogonalized momentum (Jordan et al. 2024), scaled to AdamW's update size (Liu et al. 2025).

    `torch.optim.Muon` always multiplies in bfloat16, which is 40 times slower on a CPU without it.
    """

    def __init__(self, matrices: Iterable[Tensor], weight_decay: float) -> None:
        super().__init__(matrices, {"lr": 0, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        matrices_by_shape = defaultdict(list)  # On a GPU, a batched product costs as much as one.
        for matrix in group["params"]:
            if matrix.grad is not None:
                matrices_by_shape[matrix.shape].append(matrix)
        for shape, matrices in matrices_by_shape.items():
            gradients = [self._apply_nesterov_momentum(matrix, matrix.grad) for matrix in matrices]
            updates = _orthogonalize_matrices(torch.stack(gradients))
            for matrix, update in zip(matrices, updates, strict=True):
                matrix.mul_(1 - group["lr"] * group["weight_decay"])
                matrix.sub_(update, alpha=group["lr"] * 0.2 * max(shape) ** 0.5)

    def _apply_nesterov_momentum(self, matrix: Tensor, gradient: Tensor) -> Tensor:
        if not (state := self.state[matrix]):
            state["momentum"] = torch.zeros_like(matrix)
        return gradient.lerp(state["momentum"].lerp_(gradient, 1 - _MOMENTUM), _MOMENTUM)


def _orthogonalize_matrices(matrices: Tensor) -> Tensor:  # [count, rows, columns]
    """Bring every singular value close to 1 by quintic Newton-Schulz iteration."""
    if matrices.size(1) > matrices.size(2):
        return _orthogonalize_matrices(matrices.mT).mT
    x = nn.functional.normalize(matrices, dim=(1, 2))
    x = x.bfloat16() if has_bfloat16(x.device) else x
    a, b, c = _NEWTON_SCHULZ_COEFFICIENTS
    for _ in range(_NEWTON_SCHULZ_STEPS):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x


class Lamb(torch.optim.Optimizer):
    """Adam with each tensor's update scaled to that tensor's norm (You et al. 2020)."""

    def __init__(self, parameters: Iterable[Tensor], weight_decay: float) -> None:
        super().__init__(parameters, {"lr": 0, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        for parameter in group["params"]:
            if parameter.grad is not None:
                state = self.state[parameter]
                state["step"] = state.get("step", 0) + 1
                first_moment, second_moment = (
                    state.setdefault(key, torch.zeros_like(parameter)).lerp_(
                        parameter.grad**power, 1 - beta
                    )
                    / (1 - beta ** state["step"])
                    for key, power, beta in (("mean", 1, 0.9), ("square", 2, 0.999))
                )
                adam_update = first_moment / (second_moment.sqrt() + 1e-6)
                update = adam_update + group["weight_decay"] * parameter
                trust_ratio = parameter.norm() / update.norm()
                is_valid = trust_ratio.isfinite() & (trust_ratio > 0)
                parameter.sub_(update * torch.where(is_valid, trust_ratio, 1), alpha=group["lr"])


def create_muon_and_adam(
    network: nn.Module,
    weight_decay: float,
    embedding_rate_scale: float,
    pretrained_parameters: Collection[nn.Parameter],
    pretrained_rate_scale: float,
) -> list[torch.optim.Optimizer]:
    """Create Muon for the large hidden matrices, and AdamW for all other parameters.

    `pretrained_parameters` stay with AdamW, which pretrained them. The training loop multiplies a
    parameter group's learning rate by its "scale".
    """
    embeddings = {
        module.weight
        for module in network.modules()
        if isinstance(module, nn.Embedding | nn.EmbeddingBag)
    }
    pretrained = set(pretrained_parameters)
    embedding_weights, hidden_matrices, small_parameters = [], [], []
    for parameter in network.parameters():
        if parameter in pretrained:
            continue
        if parameter in embeddings:
            embedding_weights.append(parameter)
        elif parameter.ndim == 2 and min(parameter.shape) >= _MIN_MUON_DIMENSION:
            hidden_matrices.append(parameter)
        else:
            small_parameters.append(parameter)
    groups = [
        {
            "params": embedding_weights,
            "weight_decay": weight_decay / embedding_rate_scale,
            "scale": embedding_rate_scale,
        },
        {"params": small_parameters, "weight_decay": 0},
    ]
    if pretrained_parameters:
        groups.append(
            {
                "params": list(pretrained_parameters),
                "weight_decay": 0,
                "scale": pretrained_rate_scale,
            }
        )
    adam = torch.optim.AdamW(groups, betas=(0.9, 0.99), fused=True)
    return [adam, Muon(hidden_matrices, weight_decay)] if hidden_matrices else [adam]
