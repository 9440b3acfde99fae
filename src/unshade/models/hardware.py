"""Where, and in what precision, a torch model runs."""

import torch

from unshade.core.errors import UnshadeError
from unshade.models.options import ModelOptions

DTYPES = {"bf16": torch.bfloat16, "fp16": torch.float16, "fp32": torch.float32}


def has_bfloat16(device: torch.device) -> bool:
    """Natively: emulated, it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    native = any(torch.cpu.get_capabilities().get(name) for name in ("avx512_bf16", "amx_bf16"))
    return device.type == "cpu" and native


def placement(options: ModelOptions) -> tuple[torch.device, torch.dtype]:
    best = torch.accelerator.current_accelerator(check_available=True) or "cpu"
    try:
        device = torch.zeros(1, device=best if options.device == "auto" else options.device).device
    except (RuntimeError, AssertionError, ImportError) as error:
        raise UnshadeError(f"device: torch cannot use {options.device!r} here") from error
    usual = torch.bfloat16 if has_bfloat16(device) else torch.float32
    return device, DTYPES.get(options.precision, usual)
