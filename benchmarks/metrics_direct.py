"""The metrics straight from their definitions, in float64 on whole images: the baseline, and the tests' reference."""

import numpy as np
from scipy import fft, ndimage

THRESHOLDS = {
    "lum": (6.135612694663e-3, 1.592291986425e-3, 4.636504333774e-4, 1.317722181510e-4, 3.646727753089e-5),
    "by": (6.274237795814e-4, 2.330473469385e-4, 6.835529385942e-5, 1.743261115463e-5, 4.317759697114e-6),
    "rg": (2.961354353738e-4, 8.648810547930e-5, 2.372200145634e-5, 6.318948211284e-6, 1.265526516910e-6),
}
OPPONENTS = {"lum": (0.30, 0.58, 0.11), "by": (0.25, 0.25, -0.5), "rg": (0.5, -0.5, 0)}


def low_level(pixels):
    """Every low-level column, and the channels of the last two. NaN stands for undefined."""
    rgb = pixels.astype(float)
    lab = to_lab(rgb)
    grey = np.floor(rgb @ [0.298936021293775, 0.587043074451121, 0.114020904255103] + 0.5)
    a, b = lab[1:]
    spread = np.sqrt(a.var(ddof=1) + b.var(ddof=1)) if a.size > 1 else np.nan
    return {
        **contrasts(lab),
        "gcf": gcf(grey),
        "gamut": np.hypot(a, b).mean(),
        "colourfulness": spread + 0.37 * np.hypot(a.mean(), b.mean()),
        "saturation": (np.ptp(rgb, axis=2) / np.maximum(rgb.max(axis=2), 1)).mean(),
        "mean_l": lab[0].mean(),
        "focus": focus(grey),
        **slopes(grey),
        **lgn(rgb),
    }


def to_lab(rgb):
    c = rgb / 255
    linear = np.where(c <= 0.04045, c / 12.92, ((c + 0.055) / 1.055) ** 2.4)
    matrix = np.array(
        [[0.4124564, 0.3575761, 0.1804375], [0.2126729, 0.7151522, 0.0721750], [0.0193339, 0.1191920, 0.9503041]]
    )
    t = linear @ matrix.T / matrix.sum(axis=1)
    x, y, z = np.moveaxis(np.where(t > 216 / 24389, np.cbrt(t), 841 * t / 108 + 4 / 29), 2, 0)
    return np.stack([116 * y - 16, 500 * (x - y), 200 * (y - z)])


def contrasts(lab):
    height, width = lab.shape[1:]
    spectrum = fft.dctn(lab, axes=(1, 2))
    frequency = np.add.outer((np.arange(height) / height) ** 2, (np.arange(width) / width) ** 2)
    means, sd = [], np.hypot(height, width) / 2
    while sd >= 4:
        q = (np.pi * sd) ** 2 * frequency
        d = fft.idctn(spectrum * (np.exp(-q / 2) - np.exp(-2 * q)), axes=(1, 2)) ** 2
        means.append([np.sqrt(d[part].sum(axis=0)).mean() for part in (slice(3), slice(1), slice(1, 3))])
        sd /= 2
    return dict(zip(("c_lab", "c_l", "c_ab"), np.mean(means, axis=0) if means else [np.nan] * 3, strict=True))


def gcf(grey):
    def shrink(plane, f):
        padded = np.pad(plane, ((2 * f, 2 * f), (0, 0)), "symmetric")
        centres = (np.arange(-(-len(plane) // f)) + 0.5) * f - 0.5
        weights = np.maximum(0, 1 - np.abs(np.arange(len(padded)) - 2 * f - centres[:, None]) / f)
        return (weights / weights.sum(axis=1, keepdims=True) @ padded).T

    total = 0
    for i in range(1, 10):
        level = np.floor(shrink(shrink(grey, 2 ** (i - 1)), 2 ** (i - 1)) + 0.5) if i > 1 else grey
        p = np.pad(100 * np.sqrt(2.2 * level / 255), 1, constant_values=np.nan)
        steps = np.abs(p[1:-1, 1:-1] - [p[:-2, 1:-1], p[2:, 1:-1], p[1:-1, :-2], p[1:-1, 2:]])
        if level.size > 1:
            total += (0.0877526 + 0.334573 * i / 9 - 0.406385 * (i / 9) ** 2) * np.nanmean(steps, axis=0).mean()
    return total


def focus(grey):
    line = np.array([-1.0, 2, -1])
    kernels = (line[None], line[:, None], np.diag(line) / 2**0.5, np.diag(line)[::-1] / 2**0.5)
    return sum(np.abs(ndimage.correlate(grey, kernel, mode="nearest")).mean() for kernel in kernels)


def slopes(grey):
    names = ("alpha_traditional", "alpha_octave", "residual_1f")
    n = min(grey.shape)
    top, left = ((side - n) // 2 for side in grey.shape)
    amplitude = np.abs(np.fft.fft2(grey[top : top + n, left : left + n]))
    u = np.fft.fftfreq(n) * n
    ring = np.floor(np.hypot(u[:, None], u) + 0.5).astype(int).ravel()
    f = np.arange(1, n // 2 + 1)
    sizes, sums = np.bincount(ring)[f], np.bincount(ring, amplitude.ravel())[f]
    if len(f) < 2 or (sums / sizes < 1e-8).any():
        return dict.fromkeys(names, np.nan)
    band = np.log2(f).astype(int)
    band_f, band_a = (np.bincount(band, values) / np.bincount(band, sizes) for values in (sizes * f, sums))
    e = np.log10(sums / sizes) + np.log10(f)
    fits = [np.polyfit(np.log10(x), np.log10(y), 1)[0] for x, y in ((f, sums / sizes), (band_f, band_a))]
    return dict(zip(names, [*fits, ((e - e.mean()) ** 2).sum()], strict=True))


def lgn(rgb):
    height, width = rgb.shape[:2]
    y, x = np.ogrid[:height, :width]
    degrees = np.degrees(np.arctan(0.00035 * np.hypot(y - np.ceil(height / 2) + 1, x - np.ceil(width / 2) + 1)))
    values = {}
    for name, weights in OPPONENTS.items():
        channel = rgb @ weights / 255
        values[f"ce_{name}"] = selected(channel, name, (3, 6, 12, 24))[degrees < 1.5].mean()
        disc = selected(channel, name, (4, 8, 16, 32))[degrees < 5]
        values[f"sc_{name}"] = disc.mean() / disc.std(ddof=1) if np.ptp(disc) > 1e-12 else np.nan
    coherences = [values[f"sc_{name}"] for name in OPPONENTS if not np.isnan(values[f"sc_{name}"])]
    values["contrast_energy"] = np.mean([values[f"ce_{name}"] for name in OPPONENTS])
    values["spatial_coherence"] = np.mean(coherences) if coherences else np.nan
    return values


def selected(channel, name, scales):
    result = np.zeros_like(channel)
    for s in scales:
        x = np.arange(-3 * s, 3 * s + 1)
        k = (x**2 / s**4 - 1 / s**2) * np.exp(-(x**2) / (2 * s**2))
        k = (k - k.mean()) / ((k - k.mean()) * x**2 / 2).sum()
        o = np.hypot(*(ndimage.correlate1d(channel, k, axis, mode="nearest") for axis in (0, 1)))
        window = np.exp(-((np.arange(3 * s) - (3 * s - 1) / 2) ** 2) / (2 * s**2))
        moments = np.stack([o, o**2])
        for axis in (1, 2):
            moments = ndimage.correlate1d(moments, window / window.sum(), axis, mode="nearest", origin=3 * s % 2 - 1)
        with np.errstate(invalid="ignore", divide="ignore"):
            v = np.fmax(np.sqrt(np.maximum(0, moments[1] - moments[0] ** 2)) / moments[0], 0.01)
            q = o * o.max() / (o + o.max() * v) - np.interp(s, (2, 4, 8, 16, 32), THRESHOLDS[name])
        result = np.where((result == 0) & (q > 1e-7), q, result)
    return result


def analytic_filters():
    """All 68, shape (68, 3, 11, 11)."""
    y, x = np.mgrid[-5:6, -5:6]
    filters = []
    half = np.pi / 2
    for period, s, phases in ((3.5, 2, (0, np.pi)), (6, 2.2, (half, -half)), (11, 2.8, (half, -half))):
        e = np.exp(-(x**2 + y**2) / (2 * s**2))
        for angle in np.arange(8) * np.pi / 8:
            for phase in phases:
                k = e * np.cos(2 * np.pi * (x * np.cos(angle) + y * np.sin(angle)) / period + phase)
                filters.append([k - e * k.sum() / e.sum()] * 3)
    e = np.exp(-(x**2 + y**2) / 18)
    waves = [e * np.sin(2 * np.pi * (x * np.cos(t) + y * np.sin(t)) / 14) for t in np.arange(8) * np.pi / 4]
    filters += [np.multiply.outer(rgb, k) for rgb in ((1, -1, 0), (0.5, 0.5, -1)) for k in (e, -e, *waves)]
    return np.array([f / np.linalg.norm(f) for f in np.array(filters)])


def symmetry(planes, filters, bias=0):
    """Left-right and up-down, for planes of shape (3, height, width)."""
    factors = np.array(planes.shape) / (3, 512, 512)
    blurred = ndimage.gaussian_filter(planes.astype(float), np.maximum(0, (factors - 1) / 2), mode="mirror")
    image = ndimage.zoom(blurred, 1 / factors, order=1, mode="mirror", grid_mode=True)
    edges = np.arange(17) * 126 // 17

    def features(image):
        patches = np.lib.stride_tricks.sliding_window_view(image, (11, 11), (1, 2))[:, ::4, ::4]
        maps = np.maximum(np.tensordot(patches, filters, ((0, 3, 4), (1, 2, 3))) + bias, 0)
        return np.maximum.reduceat(np.maximum.reduceat(maps, edges, 0), edges, 1)

    upright, *flipped = map(features, (image, image[:, :, ::-1], image[:, ::-1]))
    return [1 - np.abs(upright - other).sum() / np.maximum(upright, other).sum() for other in flipped]
