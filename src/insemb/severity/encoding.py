"""Running a pretrained encoder on texts or images. Only the torch process imports this."""

import json
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from PIL import Image, ImageOps

from insemb.compiled import Floats
from insemb.errors import InsembError
from insemb.parallel import core_count

MOST_CHUNKS = 16
_IMAGES_A_BATCH = 16

transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()


def _placement() -> tuple[str, torch.dtype]:
    """bfloat16 only where the hardware has it: elsewhere it is slower than float32."""
    if torch.cuda.is_available():
        return "cuda", torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float32
    return "cpu", torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32


@lru_cache(2)
def _network(folder: str) -> Any:
    device, precision = _placement()
    try:
        network = transformers.AutoModel.from_pretrained(
            folder, dtype=precision, use_safetensors=True, trust_remote_code=False
        )
    except Exception as error:
        cause = str(error).strip().partition("\n")[0]
        raise InsembError(f"{folder} cannot be opened as an encoder ({cause}). Copy its files again.") from None
    return (network.get_encoder() if network.config.is_encoder_decoder else network).to(device).eval()


@lru_cache(2)
def _tokeniser(folder: str) -> Any:
    return transformers.AutoTokenizer.from_pretrained(folder, trust_remote_code=False)


def _batches(lengths: list[int], room: int) -> Iterator[list[int]]:
    """Chunks of about one length together, so that little is spent on padding."""
    batch: list[int] = []
    for chunk in sorted(range(len(lengths)), key=lengths.__getitem__):
        if batch and ((len(batch) + 1) * lengths[chunk] > room or lengths[chunk] > 1.25 * lengths[batch[0]] + 2):
            yield batch
            batch = []
        batch.append(chunk)
    yield batch


def encode_texts(folder: str, texts: list[str]) -> Floats:
    """The mean of the last layer over each text's tokens. A long text goes through in chunks."""
    network = _network(folder)
    if network.main_input_name != "input_ids":
        raise InsembError(f"{folder} does not encode text. Give --embeddings a text encoder.")
    tokeniser = _tokeniser(folder)
    longest = min(tokeniser.model_max_length, getattr(network.config, "max_position_embeddings", 512), 512)
    cut = tokeniser(texts, truncation=True, max_length=longest, return_overflowing_tokens=True)
    owners = np.array(cut["overflow_to_sample_mapping"])
    kept = np.flatnonzero(np.arange(len(owners)) - np.searchsorted(owners, owners) < MOST_CHUNKS)
    chunks = [torch.tensor(cut["input_ids"][at], dtype=torch.long) for at in kept]
    lengths = [len(chunk) for chunk in chunks]
    sums = np.zeros((len(texts), network.config.hidden_size), np.float32)
    on_cpu = network.device.type == "cpu"

    @torch.inference_mode()
    def encode(batch: list[int]) -> Any:
        ids = torch.nn.utils.rnn.pad_sequence([chunks[at] for at in batch], True, tokeniser.pad_token_id or 0)
        mask = (torch.arange(ids.shape[1]) < torch.tensor([lengths[at] for at in batch])[:, None]).to(network.device)
        states = network(input_ids=ids.to(network.device), attention_mask=mask.long()).last_hidden_state
        return (states.float() * mask[..., None]).sum(dim=1).cpu().numpy()

    # A batch for each core is quicker than all cores on each batch.
    batches, cores = list(_batches(lengths, 1024 if on_cpu else 32_768))[::-1], core_count()
    streams = min(cores, len(batches)) if on_cpu else 1
    with ThreadPoolExecutor(streams, initializer=torch.set_num_threads, initargs=(cores // streams,)) as pool:
        for batch, rows in zip(batches, pool.map(encode, batches), strict=True):
            np.add.at(sums, owners[kept[batch]], rows)
    torch.set_num_threads(cores)
    return (sums / np.maximum(np.bincount(owners[kept], lengths, len(texts)), 1)[:, None]).astype(np.float32)


def _pixels(path: str, side: int) -> Any:
    try:
        with Image.open(path) as image:
            image.draft("RGB", (side, side))
            return np.asarray(ImageOps.fit(ImageOps.exif_transpose(image).convert("RGB"), (side, side)))
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        raise InsembError(f"{path} cannot be read as an image ({error}). Save it as JPEG or PNG.") from None


@torch.inference_mode()
def encode_images(folder: str, paths: list[str]) -> Floats:
    """The mean of the last layer over each image, beside a transformer's class token."""
    network, settings = _network(folder), Path(folder, "preprocessor_config.json")
    if network.main_input_name != "pixel_values" or not settings.exists():
        raise InsembError(f"{folder} does not encode images. Give --image-encoder a vision encoder.")
    facts = json.loads(settings.read_bytes())
    size = facts.get("crop_size") or facts.get("size", 224)
    side = size if isinstance(size, int) else min(filter(None, size.values()))
    mean, spread = (torch.tensor(facts.get(name, 0.5)) for name in ("image_mean", "image_std"))
    rows = []
    for at in range(0, len(paths), _IMAGES_A_BATCH):
        pixels = torch.tensor(np.stack([_pixels(path, side) for path in paths[at : at + _IMAGES_A_BATCH]]))
        batch = ((pixels / 255 - mean) / spread).permute(0, 3, 1, 2).to(network.device, network.dtype)
        states = network(pixel_values=batch).last_hidden_state.float()
        pooled = states.mean(dim=(2, 3)) if states.ndim == 4 else torch.cat([states[:, 0], states.mean(dim=1)], 1)
        rows.append(pooled.cpu().numpy())
    return np.concatenate(rows)
