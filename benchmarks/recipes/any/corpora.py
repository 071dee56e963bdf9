"""The annotated corpora of `any`, with their labels as our types, and what is held out of them."""

from collections import defaultdict
from collections.abc import Iterator

import nner_jax
from benchmarks.recipes.any.marking import Marked
from benchmarks.recipes.any.taxonomy import Kind
from benchmarks.recipes.english import text as english_text
from benchmarks.running import data
from nner_jax.core.document import Document
from nner_jax.core.relabelling import Relabelling
from nner_jax.text.dividing import sentences_of

# No source trains on these types, by any of their names. The model is scored on them.
HELD_OUT_TYPES = ("deity", "island", "ship", "educational degree", "drink", "symptom")
HELD_OUT_SERVICE = "Payment_1"
FIELDS = ("ai", "literature", "music", "politics", "science")
CROSSNER_WORDS = {
    "academicjournal": "academic journal",
    "astronomicalobject": "astronomical object",
    "chemicalcompound": "chemical compound",
    "chemicalelement": "chemical element",
    "literarygenre": "literary genre",
    "musicalartist": "musical artist",
    "musicalinstrument": "musical instrument",
    "musicgenre": "music genre",
    "politicalparty": "political party",
    "programlang": "programming language",
    "misc": "",
}
FEWNERD = {
    "art-broadcastprogram": "television show",
    "art-film": "film",
    "art-music": "musical work",
    "art-other": "creative work",
    "art-writtenart": "written work",
    "building-airport": "airport",
    "building-hospital": "hospital",
    "building-hotel": "hotel",
    "building-restaurant": "restaurant",
    "building-sportsfacility": "stadium",
    "building-theater": "theater",
    "event-attack/battle/war/militaryconflict": "war or battle",
    "event-disaster": "disaster",
    "event-election": "election",
    "event-protest": "protest",
    "event-sportsevent": "sports event",
    "location-GPE": "geopolitical entity",
    "location-bodiesofwater": "body of water",
    "location-island": "island",
    "location-mountain": "mountain",
    "location-other": "location",
    "location-road/railway/highway/transit": "road or railway",
    "organization-company": "company",
    "organization-education": "educational institution",
    "organization-government/governmentagency": "government agency",
    "organization-media/newspaper": "media outlet",
    "organization-other": "organization",
    "organization-politicalparty": "political party",
    "organization-sportsleague": "sports league",
    "organization-sportsteam": "sports team",
    "other-astronomything": "astronomical object",
    "other-award": "award",
    "other-biologything": "biomolecule",
    "other-disease": "disease",
    "other-educationaldegree": "educational degree",
    "other-god": "deity",
    "other-language": "language",
    "other-law": "law",
    "other-livingthing": "living thing",
    "other-medical": "term",
    "person-actor": "actor",
    "person-artist/author": "artist or author",
    "person-athlete": "athlete",
    "person-director": "director",
    "person-politician": "politician",
    "person-soldier": "military officer",
    "product-airplane": "aircraft",
    "product-car": "car",
    "product-food": "food",
    "product-other": "product",
    "product-ship": "ship",
    "product-software": "software",
    "product-weapon": "weapon model",
}
MULTICONER = {
    "AerospaceManufacturer": "company",
    "AnatomicalStructure": "body part",
    "ArtWork": "artwork",
    "Artist": "person",
    "Athlete": "athlete",
    "CarManufacturer": "car manufacturer",
    "Cleric": "cleric",
    "Clothing": "clothing",
    "Disease": "disease",
    "Drink": "drink",
    "Facility": "facility",
    "Food": "food",
    "HumanSettlement": "geopolitical entity",
    "MedicalProcedure": "medical procedure",
    "Medication/Vaccine": "drug",
    "MusicalGRP": "band",
    "MusicalWork": "musical work",
    "ORG": "organization",
    "OtherLOC": "location",
    "OtherPER": "person",
    "OtherPROD": "product",
    "Politician": "politician",
    "PrivateCorp": "company",
    "PublicCorp": "company",
    "Scientist": "scientist",
    "Software": "software",
    "SportsGRP": "sports team",
    "SportsManager": "coach",
    "Station": "railway station",
    "Symptom": "symptom",
    "Vehicle": "vehicle model",
    "VisualWork": "creative work",
    "WrittenWork": "written work",
}
BIONLP = {
    "Cancer": "disease",
    "Cell": "cell type",
    "Gene_or_gene_product": "biomolecule",
    "Organ": "body part",
    "Organism": "living thing",
    "Simple_chemical": "chemical",
    "Tissue": "body part",
}


def crossner(field: str, split: str) -> list[Document]:
    """With its labels as plain words, and without `misc`."""
    relabelling = Relabelling(tuple(CROSSNER_WORDS.items()))
    return list(map(relabelling.relabelled, english_text.corpus(f"crossner/{field}-{split}")))


def typed_corpora() -> Iterator[tuple[str, list[Marked]]]:
    abstracts = nner_jax.read(data("biomedical/bionlp13cg/train.jsonl.gz"))
    sentences = [sentence for abstract in abstracts for sentence in sentences_of(abstract)]
    yield "fewnerd", _typed(english_text.corpus("fewnerd/*"), FEWNERD)
    yield "multiconer", _typed(english_text.corpus("multiconer2/*"), MULTICONER)
    yield "bionlp", _typed(sentences, BIONLP)


def requests() -> dict[str, list[Document]]:
    """The requests to an assistant, by their service."""
    services = defaultdict(list)
    for document in english_text.corpus("sgd/train") + english_text.corpus("snips/train"):
        services[document.extra["service"]].append(document)
    return services


def _typed(documents: list[Document], types: dict[str, str]) -> list[Marked]:
    return [
        Marked(
            document.text,
            {
                entity.span: Kind(types[entity.label])
                for entity in document.entities
                if entity.label in types
            },
        )
        for document in documents
    ]
