"""I.PHI's region for each town and province that the EpiDoc corpora name.

A Roman province that spans several regions, such as Asia or Achaia, is omitted.
"""

import re

_FINDSPOTS_BY_REGION = {
    "Achaia": "dyme patrae",
    "Aeolis": "aigai",
    "Africa Proconsularis": "africa",
    "Amorgos and vicinity": "amorgos arkesine",
    "Arabia": "arabia gerasa jordan umm",
    "Arkadia": "arkadia lykosoura megalopolis tegea",
    "Attica": "attica athenae athens piraeus",
    "Bithynia": "nicaea nicomedia prusa prusias calchedon claudiopolis",
    "Britannia": "britannia",
    "Cappadocia": "cappadocia",
    "Caria": "aphrodisias caria cnidus euromos halikarnassos hyllarima iasos kasossos keramos knidos "
    "labraunda mylasa nysa panamara stratonicea stratonikeia theangela",
    "Chios": "chios",
    "Cilicia": "cilicia",
    "Cos and Calymna": "cos kalymna kos",
    "Crete": "creta crete gortyn",
    "Cyclades, excl. Delos": "andros iulis mykonos paros tenos",
    "Cyrenaica": "cyrene ptolemais",
    "Dacia": "dacia",
    "Delos": "delos delus",
    "Delphi": "delphi",
    "Doric Sporades": "anaphe astypalaia thera",
    "Egypt and Nubia": "aegyptus alexandria antinoe egyptian oxyrhynchus thebais",
    "Eleusis": "eleusis",
    "Elis": "olympia",
    "Epidauria": "epidauros epidaurus",
    "Epirus": "epirus",
    "Euboia": "amarynthos chalcis eretria",
    "Galatia": "ancyra galatia germia",
    "Gallia": "belgica lugdunensis narbonensis",
    "Germania": "germania",
    "Hispania citerior and Lusitania": "baetica hispania lusitania",
    "Ionia": "didyma ephesus erythrai magnesia metropolis miletos miletus priene smyrna teos",
    "Italy, incl. Magna Graecia": "aemilia apulia bruttium etruria latium liguria roma transpadana venetia",
    "Lakonia and Messenia": "aigilia messene polichne sparta thalamai",
    "Lesbos, Nesos, and Tenedos": "eresos methymna mytilene",
    "Lycia": "arsada lycia patara rhodiapolis xanthos",
    "Lydia": "maionia philadelphia sardis thyatira",
    "Macedonia": "amphipolis macedonia thessalonica",
    "Megaris, Oropia, and Boiotia": "megara oropos thespiae thespiai",
    "Moesia superior": "moesia_superior",
    "Mysia Kaikos, Pergamon": "gambreion pergamon pergamum",
    "Northern Aegean": "samothrace thasos",
    "Palaestina": "gaza hippos iudaea jerusalem scythopolis",
    "Pamphylia": "pamphylia",
    "Phokis, Lokris, Aitolia, Akarnania, and Ionian Islands": "elateia kallipolis",
    "Phrygia": "laodikeia phrygia",
    "Pisidia": "pednelissos pisidia",
    "Pontus and Paphlagonia": "amastris sinope",
    "Raetia, Noricum, and Pannonia": "noricum pannonia raetia",
    "Rhodes and S. Dodecanese": "ialysos kamiros lindos rhodos rhodus",
    "Samos": "samos",
    "Saronic Gulf, Corinthia, and the Argolid": "argos corinth corinthus kalaureia kleonai troizen",
    "Scythia Minor": "kallatis moesia_inferior tomis",
    "Sicily, Sardinia": "sicilia sicily",
    "Syria and Phoenicia": "heliopolis phoenices phoenicia syria tyre",
    "Thessaly": "demetrias larisa",
    "Thrace": "myriophyton thracia",
    "Tripolitania": "lepcis oea sabratha",
    "Troas": "ilion lampsakos smintheion",
}
_REGION_BY_FINDSPOT = {
    name: region for region, names in _FINDSPOTS_BY_REGION.items() for name in names.split()
}
# Findspots outside I.PHI's regions, which must not fall back to a corpus' default region.
_UNMAPPED_FINDSPOTS = ("salamis_cyprus", "unknown")


def find_region(names: list[str], default_region: str | None) -> str | None:
    """Return the region of the first known name in `names`, or else `default_region`."""
    for name in names:
        words = re.findall("[a-z]+", name.lower())
        for key in ("_".join(words[:2]), *words[:1]):
            if key in _UNMAPPED_FINDSPOTS:
                return None
            if key in _REGION_BY_FINDSPOT:
                return _REGION_BY_FINDSPOT[key]
    return default_region
