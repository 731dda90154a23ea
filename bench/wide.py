"""The wide set of workloads: the work of camera and robot programs, from VGA to 4K."""

from typing import Any

import torch
import workloads

VGA, HD720, HD, UHD = (480, 640), (720, 1280), (1080, 1920), (2160, 3840)
INPUTS: dict[str, workloads.Input] = {
    "small": (VGA, "float32"),
    "small_gray": (VGA, "uint8"),
    "small_colour": ((*VGA, 3), "uint8"),
    "depth": (HD720, "float32"),
    "image": (HD, "float32"),
    "before": (HD, "float32"),
    "turned": (HD[::-1], "float32"),
    "gray": (HD, "uint8"),
    "colour": ((*HD, 3), "uint8"),
    "overlay": ((*HD, 3), "uint8"),
    "mask": (HD, "bool"),
    "large": (UHD, "float32"),
    "large_gray": (UHD, "uint8"),
    "large_colour": ((*UHD, 3), "uint8"),
    "frames": ((16, *HD720), "float32"),
    "classes": ((21, *VGA), "float32"),
    "scores": ((8400, 80), "float32"),
    "logits": ((512, 1000), "float32"),
    "points": ((200_000, 3), "float32"),
    "centres": ((64, 3), "float32"),
    "poses": ((10_000, 3, 3), "float32"),
    "sound": ((480_000,), "float32"),
    "taps": ((4001,), "float32"),
    "windows": ((400, 1024), "float32"),
    "three": ((3,), "float32"),
    "table": ((256,), "uint8"),
    "palette": ((256, 3), "uint8"),
    "weights": ((5, 5), "float32"),
}
# Each is spelled for `xp` and its `nd`, and for PyTorch and its `F` where that differs.
WORK: dict[str, tuple[str, str | None]] = {
    "threshold, VGA u8": (
        "(small_gray > 50).astype('uint8') * 255",
        "(small_gray > 50).byte() * 255",
    ),
    "blend two colour frames, HD": (
        "(colour.astype('float32') * 0.75 + overlay.astype('float32') * 0.25).astype('uint8')",
        "(colour.float() * 0.75 + overlay.float() * 0.25).byte()",
    ),
    "running background, HD": (
        "xp.where(abs(image - before) < 9, before * 0.9 + image * 0.1, before)",
        None,
    ),
    "gamma, 4K": ("(large / 100) ** 0.45 * 255", None),
    "colour to gray, 4K": ("(large_colour * three).sum(-1)", None),
    "green minus red, HD": (
        "colour[..., 1].astype('int16') - colour[..., 0]",
        "colour[..., 1].short() - colour[..., 0]",
    ),
    "normalise, channels first, VGA": (
        "xp.ascontiguousarray(((small_colour - three) / 58).transpose(2, 0, 1))",
        "((small_colour - three) / 58).permute(2, 0, 1).contiguous()",
    ),
    "swap channels, HD": ("colour[..., ::-1].copy()", "colour.flip(2)"),
    "transpose, 4K": ("xp.ascontiguousarray(large.T)", "large.T.contiguous()"),
    "add a transposed input, HD": ("image + turned.T", None),
    "turn a frame, 4K u8": (
        "xp.ascontiguousarray(xp.rot90(large_gray))",
        "large_gray.rot90().contiguous()",
    ),
    "argmax over 21 classes, VGA": ("classes.argmax(0)", None),
    "argmax over 80 scores": ("scores.argmax(1)", None),
    "brightest pixel, HD": ("image.argmax()", None),
    "softmax of rows": (
        "(e := xp.exp(logits - logits.max(1, keepdims=True))) / e.sum(1, keepdims=True)",
        "logits.softmax(1)",
    ),
    "standardise, 720p": (
        "(depth - depth.mean()) / depth.std()",
        "(depth - depth.mean()) / depth.std(correction=0)",
    ),
    "std over 16 frames, 720p": ("frames.std(0)", "frames.std(0, correction=0)"),
    "mean over 16 frames, 720p": ("frames.mean(0)", None),
    "column sums, 4K": ("large.sum(0)", None),
    "mean of each channel, HD u8": (
        "colour.mean((0, 1), 'float32')",
        "colour.mean((0, 1), dtype=xp.float32)",
    ),
    "2x2 binning, HD": ("image.reshape(540, 2, 960, 2).mean((1, 3))", None),
    "lengths of points": ("xp.sqrt((points**2).sum(1))", None),
    "nearest of 64 centres": (
        "((points[:, None] - centres) ** 2).sum(2).min(1)",
        "((points[:, None] - centres) ** 2).sum(2).amin(1)",
    ),
    "lookup table, 4K u8": ("table[large_gray]", "table[large_gray.int()]"),
    "palette, VGA": ("palette[small_gray]", "palette[small_gray.int()]"),
    "pixels under a mask, HD": ("image[mask]", None),
    "histogram, HD u8": ("xp.bincount(gray.ravel(), minlength=256)", None),
    "stencil of five slices, HD": (
        "image[2:, 1:-1] + image[:-2, 1:-1] + image[1:-1, 2:] + image[1:-1, :-2]"
        " - 4 * image[1:-1, 1:-1]",
        None,
    ),
    "gradient's magnitude, VGA": (
        "xp.hypot(small[1:, 1:] - small[:-1, 1:], small[1:, 1:] - small[1:, :-1])",
        None,
    ),
    "5x5 correlation, HD": (
        "nd.correlate(image, weights, mode='constant')",
        "F.conv2d(image[None], weights[None, None], padding=2)[0]",
    ),
    "3x3 dilation, 720p": ("nd.maximum_filter(depth, 3)", "F.max_pool2d(depth[None], 3, 1, 1)[0]"),
    "integral image, 720p": ("depth.cumsum(0).cumsum(1)", None),
    "convolve by 4001 taps": (
        "xp.convolve(sound, taps, 'valid')",
        "F.conv1d(sound[None], taps.flip(0)[None, None])[0]",
    ),
    "sort 200,000 heights": ("xp.sort(points[:, 2])", "points[:, 2].sort().values"),
    "move points": ("points @ poses[0] + three", None),
    "compose poses": ("poses @ poses", None),
    "spectrogram (our FFT)": ("(abs(xp.fft.rfft(windows)) ** 2).sum(1)", None),
}


def workload(name: str, text: str, for_torch: str | None) -> workloads.Workload:
    work = workloads.of_text(text, INPUTS)
    names: dict[str, Any] = {"xp": torch, "F": torch.nn.functional}
    source = f"lambda {', '.join(workloads.names_in(text, INPUTS))}: {for_torch or text}"
    # torch.compile keeps its code by the function, and takes all that have no file for one.
    work.in_torch = eval(compile(source, __file__, "eval"), names)
    work.name, work.takes_scenes = name, True
    return work


def all_workloads() -> list[workloads.Workload]:
    return [workload(name, *texts) for name, texts in WORK.items()]
