"""Names for characters and places, each made of two parts."""

import random
from itertools import product

# A category's first parts, what joins them, and its second parts.
_PARTS = {
    "english": (
        "Ada Alfred Beatrice Clement Dora Edwin Florence Gilbert Harriet Isaac Mabel Oswin",
        " ",
        "Ashby Birch Cartwright Dunn Fairley Garland Holloway Marsh Pike Rowntree Thorne Webb",
    ),
    "japanese": (
        "青木 石川 上田 遠藤 小野 川口 桜井 高瀬 中島 早川 水野 森",
        " ",
        "葵 薫 健太 早苗 翔 千尋 直樹 春香 誠 美緒 悠 蓮",
    ),
    "chinese": (
        "陈 高 何 林 陆 沈 苏 唐 许 叶 赵 周",
        "",
        "安然 春生 海宁 嘉禾 静姝 明远 青禾 书瑶 望舒 晓岚 雨桐 子衡",
    ),
    "fantasy": (
        "Ael Bryn Cor Dra Esh Fen Ith Kael Mor Nym Syl Vor",
        "",
        "adan aris ela endor eth ias imar ion ira oth una wyn",
    ),
    "place": (
        "Alder Bram Cold Elm Fox Gull Hazel Mill Oak Salt Thorn Wren",
        "",
        "bridge bury combe dale field ford gate haven mere mouth stead wick",
    ),
}
CATEGORIES = tuple(_PARTS)


def generate(category: str, count: int, seed: int | None = None) -> list[str]:
    """`count` different names; the same ones for the same seed."""
    firsts, joint, seconds = _PARTS[category]
    return random.Random(seed).sample([joint.join(pair) for pair in product(firsts.split(), seconds.split())], count)
