"""Run by test_package.py, in an environment with llama-cpp-python: check_llama_cpp.py MODEL"""

import math
import sys
import unittest

from flipmark import TokenizerError, UnmarkableError, detect
from flipmark.llama_cpp import watermark
from llama_cpp import LLAMA_DEFAULT_SEED, Llama, LlamaGrammar
from seeded_inputs import HUB_NAME, fixed_key

LLM = Llama(sys.argv.pop(), n_threads=1, n_threads_batch=1, verbose=False)
KEY, WORDS = fixed_key(tokenizer=HUB_NAME), fixed_key(words=True)
WIDE = {"top_k": 0, "top_p": 1, "min_p": 0.002}
STORY = "Once upon a time, in a village by the sea,"


def complete(prompt=STORY, **options):
    options = {"max_tokens": 100, "temperature": 1.3, "seed": 1, **options}
    return LLM(prompt, **options)["choices"][0]["text"]


class Marking(unittest.TestCase):
    def test_a_completion_is_marked_and_a_seed_repeats_it(self):
        plain = complete(max_tokens=8)
        with watermark(LLM, KEY) as mark:
            text = complete()
            self.assertEqual([(r.verdict, r.tokens) for r in mark.receipts], [("marked", 100)])
            self.assertTrue(text.startswith(complete(max_tokens=8)))
        self.assertTrue(detect(KEY, text))
        self.assertEqual(complete(max_tokens=8), plain)

    def test_a_green_list_marks_greedy_decoding_with_a_payload(self):
        key = fixed_key(scheme="green-red", delta=6, variants=4, tokenizer=HUB_NAME)
        with watermark(LLM, key, payload=3):
            self.assertEqual(detect(key, complete(temperature=0, repeat_penalty=2)).payload, 3)

    def test_a_grammar_holds_and_the_receipt_says_that_it_left_no_mark(self):
        with watermark(LLM, KEY) as mark:
            text = complete(grammar=LlamaGrammar.from_string('root ::= "a"', verbose=False))
        self.assertEqual((text, mark.receipts[0].tokens, mark.receipts[0].marked), ("a", 1, 0))

    def test_what_would_be_unmarked_is_refused(self):
        with watermark(LLM, KEY):
            for options in ({"temperature": 0}, {"top_k": 1}, {"top_p": 0}, {"min_p": 1}):
                self.assertRaises(UnmarkableError, complete, **options)
            self.assertRaises(UnmarkableError, complete, mirostat_mode=2)
            self.assertRaises(UnmarkableError, LLM.sample)
        self.assertRaises(
            TokenizerError, watermark, LLM, fixed_key(tokenizer="openai-community/gpt2")
        )

    def test_short_calls_under_new_marks_carry_a_word_mark_on(self):
        text = ""
        for seed in range(20):
            with watermark(LLM, WORDS) as mark:
                text += complete(STORY + text, max_tokens=4, seed=seed, **WIDE)
        result = detect(WORDS, text.upper())
        self.assertTrue(result)
        self.assertEqual(mark.receipts[0].scored, result.scored)

    def test_ensure_marks_greedy_decoding_but_leaves_a_grammar_alone(self):
        grammar = LlamaGrammar.from_string("root ::= [a-z ]+", verbose=False)
        constrained = {"temperature": 0, "grammar": grammar, "max_tokens": 12}
        plain = complete(**constrained)
        with watermark(LLM, KEY, ensure=80) as mark:
            self.assertTrue(detect(KEY, complete(temperature=0, max_tokens=80)))
            self.assertGreater(mark.receipts[0].nats_given_up, 0)
            self.assertEqual(complete(**constrained), plain)
            self.assertTrue(detect(KEY, complete(temperature=0.2, top_p=0.3, max_tokens=80)))

    def test_on_course_ensure_makes_the_cuts_of_llama_cpp(self):
        cuts = {"temperature": 2, "top_k": 60, "top_p": 0.9, "min_p": 0.02, "max_tokens": 20}
        with watermark(LLM, KEY):
            plain = complete(**cuts)
        with watermark(LLM, KEY, ensure=400):
            self.assertEqual(complete(**cuts), plain)

    def test_only_the_users_seed_repeats_the_fresh_noise(self):
        def answers(seed, unmarked_calls=0):
            LLM.set_seed(seed)
            for _ in range(unmarked_calls):
                complete(seed=None, max_tokens=1)
            with watermark(LLM, fixed_key(undetectable=True)):
                return complete(seed=None, max_tokens=7, temperature=9, top_p=1, min_p=0)

        for default in ((LLAMA_DEFAULT_SEED,), (-1,), (LLAMA_DEFAULT_SEED, 2)):
            self.assertNotEqual(answers(*default), answers(*default))
        self.assertEqual(answers(1), answers(1))

    def test_an_error_in_the_draw_reaches_the_caller(self):
        with watermark(LLM, KEY), self.assertRaises(ValueError):
            complete(logits_processor=[lambda ids, logits: logits * math.nan])


unittest.main()
