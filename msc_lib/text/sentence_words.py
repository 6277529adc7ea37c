"""The words that say whether a sentence may end beside them, each with its roles as bits."""

import numpy as np
from numpy.typing import NDArray

from msc_lib.text.words import Words

TITLE, SHORT_TITLE, LEADING, TRAILING, OPENER, LABELLED, DANGLING, MAY_DANGLE, JOINING, ANSWER, NUMBER = (
    1 << bit for bit in range(11)
)
# A person's name follows these. The second kind only when written "Mr": "mild MR" is a diagnosis, "600 ms" a time.
PERSONS_TITLES, PERSONS_SHORT_TITLES = "dr drs mrs sra dra", "mr ms sr"
_WORDS_BY_ROLE = {
    TITLE: f"{PERSONS_TITLES} prof",
    SHORT_TITLE: f"{PERSONS_SHORT_TITLES} st mt",
    # Abbreviations that seldom end a sentence: "no Lt. pneumothorax".
    LEADING: """
        vs st lt rt hx pmhx fhx dx ddx sx approx appx bil bilat abd prev poss prob susp sig signif mod sev chr ant lat
        sup inf dist prox ext pulm resp vasc gen fam incl esp cf fig staph strep hep vit evid assoc occ occas periph sq
        cardiopulm intracran freq musc cerv thor lumb obstr abnl abn aort cong dysf insuff occl palp prod sympt syst
        diast vert recurr intermit unilat aprox izq izdo izda dcho dcha
    """,
    # Abbreviations that often do: "5 mg. Denies fever."
    TRAILING: """
        mg mcg ml cc cm mm kg gm lb lbs oz ft meq hr hrs min mins sec wk wks mo mos yr yrs yo tab tabs cap caps etc al
        pt pts jr inc dept hosp appt neg pos wt ht temp vol med meds prn po bid tid qid qd qhs hs iv im inj tx fx ca
        jan feb aug sept oct nov dec
    """,
    # With a capital, these begin a sentence even after an abbreviation.
    OPENER: """
        the he she it they we i there this these his her patient pt no not denies denied has had will if on in at but
        however also continue please negative positive reports el la se
    """,
    # A letter or a number after one of these belongs to it, and is no initial or item: "hepatitis C.", "type 2."
    LABELLED: """
        hepatitis hep vitamin vit type stage grade class group factor protein influenza flu level phase day x times
        gravida para room bed figure tipo grado
    """,
    # No sentence ends in these words.
    DANGLING: "of and or nor the an with without any than versus include includes including de del con sin ni",
    # A few end in these: "restraints on", "Asthma: no".
    MAY_DANGLE: """
        a no not for to in on at by from as is are was were be been has have had if but that his her their denies
        denied possible probable acute chronic left right focal significant
    """,
    # Hardly a sentence begins with these words.
    JOINING: "or and nor of is are was were",
    ANSWER: "yes no none y n denies denied negative neg positive pos absent present never si",
}
_LISTS = {role: set(words.split()) for role, words in _WORDS_BY_ROLE.items()}
_LISTED = Words.of(sorted(set().union(*_LISTS.values())))
_ROLES = np.array(
    [sum(role for role, words in _LISTS.items() if word in words) for word in [*_LISTED.strings, ""]], np.int16
)


def roles_of(words: Words) -> NDArray[np.int16]:
    return np.asarray(_ROLES.take(_LISTED.find(words)) | np.int16(NUMBER) * words.is_number)
