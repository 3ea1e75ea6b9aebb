"""Seeded texts and small tokenizers, made to reach the corners."""

import json
import random
from pydoc_data.topics import topics

from tokenizers import Tokenizer, models, pre_tokenizers, trainers

ASCII = [
    *"aabstTSdmMlLrevZ019    \n\n\r\t\v\f''/.!-_<>\x1c\x7f\0@[`{:",
    *["'s", "'ll", "'LL", "'re", "'Ve", "'t", "the", "Word", "HTTP", "1234567", "\r\n", "    "],
]
UNICODE = [
    *"éÉßſKǅʰяЯ世界の한กัิ่क़्ि²Ⅷ٣▁😀\u200d\ufe0f\ufeff\ufffd\u212b\u0958\u0344\u0f73\U00011de0",
    *"\u0301\u0323\u0308\u0345\u1100\u1161\u11a8\x85\xa0\u180e\u2028\u3000\u0b47\u0b3e",
]
PROSE = [
    "Вчера вечером мы долго гуляли по набережной и разговаривали о достопримечательностях.",
    "今天早上我们在港口等了很久，渡船终于在雾里出现了，可是船上一个人也没有。",
    "港の灯りは一晩中ともっていたが、だれが油の代金を払ったのかは分からなかった。",
    "เมื่อวานนี้พวกเราเดินเล่นที่ริมแม่น้ำและคุยกันเรื่องเรือข้ามฟากที่ไม่มีผู้โดยสารเลยสักคน",
    "कल शाम हम नदी के किनारे देर तक टहलते रहे और पुरानी फ़िल्मों की बातें करते रहे।",
    "بقيت المصابيح مضاءة في الميناء طوال الليل، ولم يسأل أحدٌ من دفع ثمن الزيت.",
    "항구의 등불은 밤새 켜져 있었고 아무도 기름값을 누가 냈는지 묻지 않았다.",
    "Những ngọn đèn ở bến cảng vẫn sáng suốt đêm. Donaudampfschifffahrtsgesellschaftskapitän",
    "<|im_end|><|endoftext|></s><s> <mask><|begin_of_text|><unk><0x41> <think>a</think><think",
    "",
]


def soup(seed, count, parts, most=120):
    """Texts of a few of the parts each, so that those meet in every order."""
    source = random.Random(seed)
    for _ in range(count):
        chosen = source.sample(parts, min(len(parts), source.choice([2, 4, 8, 30])))
        yield "".join(source.choices(chosen, k=source.randrange(most)))


def random_unicode(seed, count):
    source = random.Random(seed)
    for _ in range(count):
        start = source.randrange(source.choice([0x600, 0x3400, 0x20000, 0x10FF00]))
        codes = (start + source.randrange(128) for _ in range(30))
        nearby = [chr(code) for code in codes if not 0xD800 <= code < 0xE000]
        yield "".join(source.choices([*nearby, *" a1\n"], k=source.randrange(100)))


def mixed_texts():
    return [
        *sorted(topics.values())[:20],
        *PROSE,
        *soup(1, 100, [*"".join(PROSE)]),
        *soup(2, 400, ASCII),
        *soup(3, 400, ASCII + UNICODE),
        *random_unicode(4, 600),
        *(part * 3001 for part in ["a", " ", "\n", "=", "7", "я", "世", "ab", "😀", "\u0301"]),
    ]


BYTE_LEVEL = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": False}
METASPACE = {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "first", "split": False}
PREPEND = {"type": "Prepend", "prepend": "▁"}
REPLACE = {"type": "Replace", "pattern": {"String": " "}, "content": "▁"}
LEGACY = {"type": "Sequence", "normalizers": [PREPEND, REPLACE]}


def split(pattern, behavior="Isolated", invert=False):
    return {"type": "Split", "pattern": {"Regex": pattern}, "behavior": behavior, "invert": invert}


def then_bytes(*steps, use_regex=False):
    return {"type": "Sequence", "pretokenizers": [*steps, {**BYTE_LEVEL, "use_regex": use_regex}]}


def settings_of(tokens, merges, model, **settings):
    vocab = {token: i for i, token in enumerate(dict.fromkeys([*tokens, *map("".join, merges)]))}
    model = {"type": "BPE", "vocab": vocab, "merges": list(merges), **model}
    return {"version": "1.0", "added_tokens": [], "model": model, **settings}


def byte_level(merges=(), words=(), **settings):
    tokens = [*sorted(pre_tokenizers.ByteLevel.alphabet()), *words]
    settings = {"pre_tokenizer": BYTE_LEVEL, **settings}
    return settings_of(tokens, merges, {"ignore_merges": bool(words)}, **settings)


def sentencepiece(merges=(), **settings):
    tokens = [*(f"<0x{byte:02X}>" for byte in range(256)), *"▁abéя"]
    return settings_of(tokens, merges, {"byte_fallback": True}, **settings)


def random_merges(seed, letters, count=60):
    """Merges in any order, which no training would give, and some of them twice."""
    source = random.Random(seed)
    tokens, merges = list(letters), []
    for _ in range(count):
        merges.append(source.choices(tokens[: source.choice([len(letters), 12, 99])], k=2))
        tokens.append("".join(merges[-1]))
    source.shuffle(merges)
    return merges


def crossing_every_cut(texts):
    """A vocabulary that was learnt with no splitting, so that a wrong cut changes the ids."""
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(vocab_size=3000, initial_alphabet=alphabet, show_progress=False)
    parts = [text[at : at + 4] for text in texts for at in range(len(text))]
    tokenizer.train_from_iterator(parts, trainer)
    return json.loads(tokenizer.to_str())
