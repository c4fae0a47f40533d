from PIL import ImageChops

RED, GREEN, BLUE, MAGENTA = (255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 0, 255)


def is_near(pixel, colour, tolerance=12):
    return all(abs(a - b) <= tolerance for a, b in zip(pixel, colour, strict=True))


def centre_colour(picture):
    return picture.getpixel((picture.width // 2, picture.height // 2))


def box_of(picture, colour):
    """Left, top, right and bottom of the pixels that are about that colour; None without any."""
    masks = [
        band.point(lambda value, wanted=wanted: 255 * (abs(value - wanted) <= 60))
        for band, wanted in zip(picture.split(), colour, strict=True)
    ]
    return ImageChops.darker(ImageChops.darker(masks[0], masks[1]), masks[2]).getbbox()


def stage_box(shot, colour):
    """As `box_of`, in stage units, by the reply's own formula."""
    box, origin = box_of(shot["picture"], colour), [shot["region"][axis] for axis in "xyxy"]
    return box and [
        start + edge * shot["stage_per_image_px"] for start, edge in zip(origin, box, strict=True)
    ]
