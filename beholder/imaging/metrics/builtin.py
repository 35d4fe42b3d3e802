"""Beholder's own metrics, in the order of their columns. Raise a version whenever its values change."""

import math
from statistics import fmean

from beholder.errors import Refused
from beholder.imaging.metrics import lgn
from beholder.imaging.metrics.catalogue import metric
from beholder.imaging.metrics.colourfulness import lab_cloud, mean_chroma, mean_saturation, opponent_colourfulness
from beholder.imaging.metrics.focus import diagonal_laplacian, diagonal_laplacian_in_bytes
from beholder.imaging.metrics.fourier import fit_spectrum
from beholder.imaging.metrics.global_contrast import gcf_as_in_article, gcf_as_in_matlab
from beholder.imaging.metrics.multiscale import multiscale_contrast
from beholder.imaging.metrics.picture import Picture
from beholder.imaging.metrics.symmetry import analytic_bank, symmetries


@metric(
    "c_lab",
    version=1,
    title="Multiscale contrast (CLab)",
    description="Mean difference-of-Gaussians response over L, a and b.",
)
def c_lab(picture: Picture) -> float:
    return picture.shared(multiscale_contrast).lab


@metric(
    "c_l",
    version=1,
    title="Multiscale contrast (CL)",
    description="Mean difference-of-Gaussians response of lightness.",
)
def c_l(picture: Picture) -> float:
    return picture.shared(multiscale_contrast).lightness


@metric(
    "c_ab",
    version=1,
    title="Multiscale contrast (Cab)",
    description="Mean difference-of-Gaussians response over a and b.",
)
def c_ab(picture: Picture) -> float:
    return picture.shared(multiscale_contrast).chromatic


@metric("gcf", version=1, title="Global Contrast Factor", description="Weighted local contrast at nine resolutions.")
def gcf(picture: Picture) -> float:
    return gcf_as_in_matlab(picture.grey)


@metric("gamut", version=1, title="Gamut expansion", description="Mean CIELab distance from the neutral axis.")
def gamut(picture: Picture) -> float:
    return picture.shared(mean_chroma)


@metric(
    "colourfulness", version=1, title="Perceived colourfulness", description="Hasler and Süsstrunk's M1, in CIELab."
)
def colourfulness(picture: Picture) -> float:
    spread, distance = picture.shared(lab_cloud)
    return spread + 0.37 * distance


@metric("saturation", version=1, title="Saturation", description="Mean HSV saturation, from 0 to 1.")
def saturation(picture: Picture) -> float:
    return mean_saturation(picture)


@metric("mean_l", version=1, title="Mean lightness", description="Mean CIELab L, from 0 to 100.")
def mean_l(picture: Picture) -> float:
    return float(picture.lab[0].mean())


@metric("focus", version=1, title="Focus", description="Mean diagonal Laplacian of the grey image; low is blurred.")
def focus(picture: Picture) -> float:
    return diagonal_laplacian(picture.grey)


@metric(
    "alpha_traditional",
    version=1,
    title="Fourier slope (traditional)",
    description="Log-log slope of amplitude over every frequency.",
)
def alpha_traditional(picture: Picture) -> float:
    return picture.shared(fit_spectrum).traditional


@metric(
    "alpha_octave",
    version=1,
    title="Fourier slope (unbiased)",
    description="Log-log slope of amplitude over octave bands.",
)
def alpha_octave(picture: Picture) -> float:
    return picture.shared(fit_spectrum).octave


@metric(
    "residual_1f",
    version=1,
    title="1/f residual",
    description="Summed squared distance of log amplitude from slope -1.",
)
def residual_1f(picture: Picture) -> float:
    return picture.shared(fit_spectrum).residual


@metric(
    "contrast_energy",
    version=1,
    title="Contrast energy",
    description="Mean local contrast in a central disc 150 pixels across.",
)
def contrast_energy(picture: Picture) -> float:
    return fmean(lgn.contrast_energy(picture, channel) for channel in lgn.CHANNELS)


@metric(
    "spatial_coherence",
    version=1,
    title="Spatial coherence",
    description="Mean over SD of local contrast in a central disc 500 pixels across.",
)
def spatial_coherence(picture: Picture) -> float:
    channels = (lgn.spatial_coherence(picture, channel) for channel in lgn.CHANNELS)
    defined = [value for value in channels if not math.isnan(value)]
    return fmean(defined) if defined else math.nan


@metric(
    "symmetry_lr",
    version=1,
    title="Left-right symmetry",
    description="Likeness to the mirror image, by filters that approximate AlexNet's.",
)
def symmetry_lr(picture: Picture) -> float:
    return picture.shared(symmetries, analytic_bank())[0]


@metric(
    "symmetry_ud",
    version=1,
    title="Up-down symmetry",
    description="Likeness to the upside-down image, by filters that approximate AlexNet's.",
)
def symmetry_ud(picture: Picture) -> float:
    return picture.shared(symmetries, analytic_bank())[1]


@metric(
    "depth",
    version=1,
    title="Mean depth",
    description="Mean relative nearness by DPT, from 0 (the farthest point) to 255.",
    kind="neural",
)
def depth(picture: Picture) -> float:
    try:
        from beholder.neural.depth import default_model
    except ModuleNotFoundError as error:
        raise Refused(f"Depth needs {error.name}: in Beholder's folder, run pip install '.[neural]'") from None
    return default_model().mean_depth(picture.pixels)


@metric(
    "gcf_article",
    version=1,
    title="Global Contrast Factor (article)",
    description="With the article's gamma and block sizes.",
    kind="variant",
)
def gcf_article(picture: Picture) -> float:
    return gcf_as_in_article(picture.grey)


@metric(
    "m2",
    version=1,
    title="Colourfulness M2",
    description="Spread in the a-b plane plus 0.94 times mean chroma.",
    kind="variant",
)
def m2(picture: Picture) -> float:
    return picture.shared(lab_cloud)[0] + 0.94 * picture.shared(mean_chroma)


@metric(
    "m3", version=1, title="Colourfulness M3", description="Colourfulness on opponent axes of sRGB.", kind="variant"
)
def m3(picture: Picture) -> float:
    return opponent_colourfulness(picture, absolute=False)


@metric(
    "m3_abs",
    version=1,
    title="Colourfulness M3 (absolute)",
    description="M3 on absolute differences, as in getColourfulness.m.",
    kind="variant",
)
def m3_abs(picture: Picture) -> float:
    return opponent_colourfulness(picture, absolute=True)


@metric(
    "lapd_uint8",
    version=1,
    title="Focus (8-bit)",
    description="The diagonal Laplacian in clipped 8-bit arithmetic.",
    kind="variant",
)
def lapd_uint8(picture: Picture) -> float:
    return diagonal_laplacian_in_bytes(picture.grey)


@metric(
    "residual_1f_rms",
    version=1,
    title="1/f residual (RMS)",
    description="The residual per frequency, which does not grow with size.",
    kind="variant",
)
def residual_1f_rms(picture: Picture) -> float:
    return picture.shared(fit_spectrum).residual_rms


@metric(
    "ce_lum", version=1, title="Contrast energy (luminance)", description="The luminance channel alone.", kind="variant"
)
def ce_lum(picture: Picture) -> float:
    return lgn.contrast_energy(picture, "lum")


@metric(
    "ce_by",
    version=1,
    title="Contrast energy (blue-yellow)",
    description="The blue-yellow channel alone.",
    kind="variant",
)
def ce_by(picture: Picture) -> float:
    return lgn.contrast_energy(picture, "by")


@metric(
    "ce_rg", version=1, title="Contrast energy (red-green)", description="The red-green channel alone.", kind="variant"
)
def ce_rg(picture: Picture) -> float:
    return lgn.contrast_energy(picture, "rg")


@metric(
    "sc_lum",
    version=1,
    title="Spatial coherence (luminance)",
    description="The luminance channel alone.",
    kind="variant",
)
def sc_lum(picture: Picture) -> float:
    return lgn.spatial_coherence(picture, "lum")


@metric(
    "sc_by",
    version=1,
    title="Spatial coherence (blue-yellow)",
    description="The blue-yellow channel alone.",
    kind="variant",
)
def sc_by(picture: Picture) -> float:
    return lgn.spatial_coherence(picture, "by")


@metric(
    "sc_rg",
    version=1,
    title="Spatial coherence (red-green)",
    description="The red-green channel alone.",
    kind="variant",
)
def sc_rg(picture: Picture) -> float:
    return lgn.spatial_coherence(picture, "rg")


@metric(
    "sc_by_as_published",
    version=1,
    title="Spatial coherence (blue-yellow, as published)",
    description="With the original code's reuse of a contrast-energy map.",
    kind="variant",
)
def sc_by_as_published(picture: Picture) -> float:
    return lgn.spatial_coherence(picture, "by", lgn.COHERENCE_AS_PUBLISHED)
