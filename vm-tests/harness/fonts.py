import base64
import io

from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen


def disc_font(family):
    """A font that draws every ASCII character as a disc, as a data URL."""
    pen = TTGlyphPen(None)
    pen.qCurveTo((100, 100), (100, 540), (540, 540), (540, 100), None)
    pen.closePath()
    builder = FontBuilder(1000)
    builder.setupGlyphOrder([".notdef", "disc"])
    builder.setupCharacterMap(dict.fromkeys(range(33, 127), "disc"))
    builder.setupGlyf({".notdef": TTGlyphPen(None).glyph(), "disc": pen.glyph()})
    builder.setupHorizontalMetrics({".notdef": (640, 0), "disc": (640, 100)})
    builder.setupHorizontalHeader(ascent=800, descent=-200)
    builder.setupNameTable({"familyName": family, "styleName": "Regular"})
    builder.setupOS2(sTypoAscender=800, usWinAscent=800, usWinDescent=200)
    builder.setupPost()
    builder.save(file := io.BytesIO())
    return f"data:font/ttf;base64,{base64.b64encode(file.getvalue()).decode()}"
