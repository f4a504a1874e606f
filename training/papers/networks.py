"""The papers' networks. Both take word numbers padded with PAD, and targets that end with END."""

from torch import Tensor, nn, ones_like
from torch.nn.functional import pad

from snippetizer.runtime.vocabulary import PAD, START

from ..plan import Batch
from .attention import Memory
from .decoders import GRUDecoder, QRNNDecoder, QueryDecoder
from .embeddings import Embeddings
from .encoders import GRU, GRUEncoder, QRNNEncoder, last
from .pointer import Head, Prediction, coverage_loss, mixture_loss, supervised_losses
from .settings import HeadlineSettings, PaperSettings, Settings


class PointerNetwork(nn.Module):
    """What follows the encoder. Each subclass's `encode` gives the memory's states and keys, and the first state."""

    decoder: GRUDecoder | QRNNDecoder | QueryDecoder

    def __init__(self, settings: Settings, words: int) -> None:
        super().__init__()
        self.embeddings = Embeddings(words, settings.embedding)
        generated = min(words, settings.generator_words)
        self.head = Head(settings.size, settings.embedding, settings.generator_size, generated, settings.dropout)

    def encode(self, *inputs: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        raise NotImplementedError

    def predict(self, target: Tensor, source: Tensor, *query: Tensor) -> Prediction:
        """Every step at once, each given the true words before it."""
        states, keys, state = self.encode(source, *query)
        previous = self.embeddings(pad(target[:, :-1], (1, 0), value=START))
        prediction: Prediction = self.head(self.decoder(previous, state, Memory(states, keys, source != PAD)), previous)
        return prediction

    def step(self, previous: Tensor, state: Tensor, states: Tensor, keys: Tensor) -> tuple[Tensor, ...]:
        """One word more for each beam [B] of one unpadded text: the generator [B, V], attention, switch and state."""
        embedded = self.embeddings(previous[:, None])
        decoded = self.decoder(embedded, state, Memory(states, keys, ones_like(states[..., 0]).bool()))
        log_generator, log_attention, switch = self.head(decoded, embedded)
        return log_generator[:, 0].exp(), log_attention[:, 0].exp(), switch[:, 0].sigmoid(), decoded.state


class PaperNetwork(PointerNetwork):
    """Hasselqvist, Helmertz and Kågebäck (2017)."""

    decoder: QueryDecoder

    def __init__(self, settings: PaperSettings, words: int) -> None:
        super().__init__(settings, words)
        embedding, size = settings.embedding, settings.size
        self.encoder = GRUEncoder(embedding, size, 1, settings.dropout)
        self.query_encoder = GRU(embedding, settings.query_size)
        self.decoder = QueryDecoder(
            embedding, size, settings.query_size, settings.attention_size, settings.coverage > 0
        )
        self.coverage = settings.coverage

    def encode(self, *inputs: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        source, query = inputs
        states, (final,) = self.encoder(self.embeddings(source), source != PAD)
        asked = last(self.query_encoder(self.embeddings(query)), query != PAD)
        return states, self.decoder.attention.key(states), self.decoder.start(final, asked, source != PAD)

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        target = batch["target"]
        prediction = self.predict(target, batch["source"], batch["query"])
        losses = supervised_losses(prediction, target, batch["places"])
        total = losses["generator"] + losses["attention"] + losses["switch"]
        if self.coverage:
            losses["coverage"] = coverage_loss(prediction, target)
            total = total + self.coverage * losses["coverage"]
        return {"loss": total, **losses}


class HeadlineNetwork(PointerNetwork):
    """Adelson et al.'s attentive encoder-decoders, with a pointer."""

    def __init__(self, settings: HeadlineSettings, words: int) -> None:
        super().__init__(settings, words)
        sizes = settings.embedding, settings.size, settings.layers, settings.dropout
        self.encoder = (
            QRNNEncoder(*sizes, settings.width, settings.source_words)
            if settings.encoder == "qrnn"
            else GRUEncoder(*sizes)
        )
        self.decoder: GRUDecoder | QRNNDecoder = (
            QRNNDecoder(*sizes, settings.width) if settings.decoder == "qrnn" else GRUDecoder(*sizes)
        )

    def encode(self, *inputs: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        (source,) = inputs
        states, finals = self.encoder(self.embeddings(source), source != PAD)
        return states, self.decoder.attention.key(states), self.decoder.start(finals)

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        target, source = batch["target"], batch["source"]
        return {"loss": mixture_loss(self.predict(target, source), target, source)}
