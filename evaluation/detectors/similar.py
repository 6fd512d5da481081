"""Matching words by meaning, with a sentence encoder."""

from typing import Any

import regex
import torch
from transformers import AutoModel

from spansmith.evaluation.training.loading import best_device, load, load_tokenizer

_WORD = regex.compile(r"\p{L}[\p{L}\p{M}]{2,}")
_SIMILAR = 0.6  # cosine
_WORDS_AT_ONCE = 256
_MOST_KEPT = 200_000  # vectors


class WordMatcher:
    def __init__(self, name: str) -> None:
        self.model = load(AutoModel, name).to(best_device()).eval()
        self.tokenizer = load_tokenizer(name)
        self.vectors: dict[str, Any] = {}

    def __call__(self, words: list[str], evidence: str) -> set[str]:
        """Those of the words that are close to some word of the evidence."""
        known = list(dict.fromkeys(_WORD.findall(evidence.lower())))
        if not words or not known:
            return set()
        closest = (self._embed([word.lower() for word in words]) @ self._embed(known).T).amax(1)
        return {word for word, cosine in zip(words, closest, strict=True) if cosine >= _SIMILAR}

    def _embed(self, words: list[str]) -> Any:
        if len(self.vectors) > _MOST_KEPT:
            self.vectors.clear()
        new = sorted((word for word in dict.fromkeys(words) if word not in self.vectors), key=len)
        for first in range(0, len(new), _WORDS_AT_ONCE):
            batch = new[first : first + _WORDS_AT_ONCE]
            self.vectors.update(zip(batch, self._mean_pooled(batch), strict=True))
        return torch.stack([self.vectors[word] for word in words])

    def _mean_pooled(self, words: list[str]) -> Any:
        inputs = self.tokenizer(
            words, padding=True, truncation=True, max_length=32, return_tensors="pt"
        ).to(self.model.device)
        with torch.inference_mode():
            states = self.model(**inputs).last_hidden_state
        summed = (states * inputs["attention_mask"][..., None]).sum(1)
        return torch.nn.functional.normalize(summed.float()).cpu()
