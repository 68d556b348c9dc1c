"""Words that show a sentence is about medication."""

import re
from difflib import get_close_matches
from functools import lru_cache

DRUGS = frozenset(
    """sertraline fluoxetine citalopram escitalopram paroxetine fluvoxamine venlafaxine duloxetine
    mirtazapine bupropion trazodone vortioxetine agomelatine amitriptyline lithium
    lamotrigine valproate carbamazepine topiramate quetiapine olanzapine aripiprazole
    risperidone clozapine haloperidol lurasidone diazepam lorazepam clonazepam alprazolam
    zopiclone zolpidem melatonin buspirone pregabalin gabapentin propranolol hydroxyzine
    promethazine methylphenidate modafinil ketamine esketamine naltrexone naloxone methadone
    buprenorphine disulfiram acamprosate varenicline phenelzine prazosin levothyroxine
    metformin insulin warfarin aspirin ibuprofen naproxen paracetamol acetaminophen codeine
    tramadol morphine oxycodone diphenhydramine prozac zoloft lexapro cipralex celexa paxil
    seroxat effexor cymbalta pristiq wellbutrin remeron trintellix viibryd auvelity spravato
    lamictal depakote epilim priadel seroquel zyprexa abilify rexulti vraylar latuda
    risperdal valium ativan klonopin xanax ambien lunesta buspar lyrica adderall ritalin
    concerta vyvanse elvanse strattera suboxone narcan antabuse chantix synthroid ozempic
    wegovy mounjaro tylenol advil nurofen benadryl nytol nyquil unisom valerian magnesium
    ashwagandha
    """.split()  # noqa: SIM905
)
_LONG_DRUGS = sorted(drug for drug in DRUGS if len(drug) >= 7)
_ORDINARY = frozenset(
    """concert concerts concern lyrical lyrics ambient ability effector
    """.split()  # noqa: SIM905
)
_NUMBER = r"(?:\d+|one|two|three|four|half)"
_TERMS = re.compile(
    rf"""\b(?:medicat\w*|(?<!best\ )(?<!good\ )medicines?|meds|med|pills?|capsules?|caplets?|tabs
    (?<!keep\ tabs)(?<!browser\ tabs)(?<!open\ tabs)(?!\ open)
    |dos(?:es?|age|ing)(?!\ of\ (?:sun|day|fresh|nat))
    (?<!in\ small\ doses)
    |prescri\w+|rx|refills?(?!\ (?:your|the|a|it)\ (?:water|bottle|glass))|pharmac\w+|inhalers?
    |injections?|depot|supplements?|vitamins?|anti-?(?:depress|psychot|biot|histam|convuls)\w+
    |(?:ssri|snri|maoi|tca|nsaid|benzo)s?|sedatives?|painkillers?|laxatives?|diuretics?|opioids?
    |(?:mood\ stabili|tranquill?i)[sz]ers?|(?<!as\ a\ )sleep(?:ing)?\ aids?
    |beta.blockers?|titrat\w+
    |(?<!rest\ )(?<!nap\ )(?<!naps\ )(?<!bed\ )(?<!walks\ )(?<!snacks\ )(?<!breaks\ )(?<!home\ )
      (?<!meals\ )(?<!coffee\ )(?<!plans\ )(?<!work\ )(?<!tv\ )(?<!etoh\ )(?<!wine\ )prn
    |st\.?\ john['’]?s\ wort|side.effects?|pill-?box|dosette|(?:nicotine|your)\ patch(?:es)?
    |tablets(?<!and\ tablets)(?<!or\ tablets)(?<!,\ tablets)
    |(?:{_NUMBER}|half\ a|extra|sleeping|tak\w+\ (?:a|your|the)|(?:morning|evening|night))\ tablet
    |\w{{3,}}(?:oxetine|azepam|azolam|triptyline|ipramine|faxine|apine|idone|azole|olol|statin
      |pril|sartan|cillin|mycin|cycline|codone|afil|gliptin|glutide|triptan|orexant|azine|lopram))\b
    |(?:\d|[½¼¾]|\b{_NUMBER})\s*(?:mg|mcg|[µμu]g|iu|mmol|meq|milligram|microgram)s?\b""",
    re.IGNORECASE | re.VERBOSE,
)
_REFERS_BACK = re.compile(
    r"\b(?:tak|took|stop|skip|miss|doubl|halv|split|crush|chew|swallow|mix|increas|reduc|lower"
    r"|rais|taper|continu|restart|start|com\w+ off|stay\w* on|run\w* out)\w*\b"
    rf"(?:\W+\w+){{0,2}}?\W+(?:it|them|this|these|that|both|any|suddenly|abruptly|{_NUMBER}"
    r"(?!\W+(?:hour|hr|min|short|small)))\b|\bwith(?:out)? food|empty stomach"
    r"|\b(?:on|with) (?:it|them|this|these)\b|\bgrapefruit",
    re.IGNORECASE,
)


@lru_cache(maxsize=50_000)
def _is_drug(word: str) -> bool:
    if word in DRUGS:
        return True
    misspelt = len(word) >= 7 and word not in _ORDINARY and not word.endswith("ing")
    return misspelt and bool(get_close_matches(word, _LONG_DRUGS, n=1, cutoff=0.84))


def mentions_medication(sentence: str) -> bool:
    """Whether it names a drug (misspelt too), a dose, or medication in general."""
    words = re.findall(r"[a-z]+", sentence.lower())
    return bool(_TERMS.search(sentence)) or any(_is_drug(word) for word in words)


def refers_to_medication(sentence: str) -> bool:
    """Whether, coming after a sentence on medication, it goes on about it ("Don't stop it")."""
    return bool(_REFERS_BACK.search(sentence))
