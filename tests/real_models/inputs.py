"""Inputs at two sizes for each model of the manifest."""

import numpy as np


def noise(*shape):
    return np.random.default_rng(0).uniform(-1, 1, shape).astype(np.float32)


def token_ids(vocabulary, *shape):
    return np.random.default_rng(0).integers(1, vocabulary, shape, np.int64)


def images(batch, height, width):
    """Bands of dark strokes on white, which a text detector responds to; on noise its output is nearly all zero."""
    rows, columns = np.ogrid[:height, :width]
    strokes = (rows % 32 >= 10) & (rows % 32 < 24) & ((columns + rows // 4) % 7 < 2)
    return {"x": np.where(strokes, np.float32(-0.9), np.float32(0.9)) + noise(batch, 3, height, width) / 10}


def audio(batch, samples, rate):
    return {"input": noise(batch, samples), "state": noise(2, batch, 128), "sr": np.array(rate, np.int64)}


def sentences(batch, length):
    ids = token_ids(30000, batch, length)
    return {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}


def phonemes(length):
    # Noise, length and duration-noise scales: zero noise takes the random operators out of the result.
    scales = np.array([0, 1, 0], np.float32)
    return {"input": token_ids(100, 1, length), "input_lengths": np.array([length], np.int64), "scales": scales}


def speech(length):
    return {"input_ids": token_ids(100, 1, length), "style": noise(1, 256) / 5, "speed": np.ones(1, np.float32)}


FEEDS = {
    "ppocr-v4-detection": [images(1, 96, 160), images(2, 192, 128)],
    "ppocr-v4-recognition": [images(1, 48, 320), images(2, 48, 160)],
    "ppocr-classifier": [images(1, 48, 192), images(3, 48, 96)],
    "silero-vad": [audio(1, 576, 16000), audio(3, 288, 8000)],  # each rate takes its own branch
    "all-minilm-l6-v2": [sentences(1, 8), sentences(3, 40)],
    "piper-ljspeech-medium": [phonemes(9), phonemes(31)],
    "kokoro": [speech(4), speech(6)],
}
