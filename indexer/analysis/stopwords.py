"""Stop words: articles, pronouns, prepositions, conjunctions and auxiliaries, and nothing else."""

from functools import cache

from indexer.analysis.characters import fold

# They never tell one page from another, so even a short query does without them.
ARTICLES = frozenset({"a", "an", "the"})

_LISTS = {
    "en": """a about above after again against all also am an and any are aren as at be because
        been before being below between both but by can cannot could couldn d did didn do does
        doesn doing don down during each few for from further had hadn has hasn have haven having
        he her here hers herself him himself his how i if in into is isn it its itself just ll m
        may me might more most must my myself no nor not of off on once only or other our ours
        ourselves out over own re s same shall she should shouldn so some such t than that the
        their theirs them themselves then there these they this those through to too under until
        up upon us ve very was wasn we were weren what when where whether which while who whom
        whose why will with within would wouldn you your yours yourself yourselves""",
    "ca": """a al als amb aquest aquesta com d de del dels el els em en es és et ha han hi i jo l
        la les li més no o per però que qui s se ser seu seva si són un una unes uns""",
    "cs": """a aby ale ani by byl byla bylo být co do i jak jako je jeho jejich jen jsem jsou k kde
        když která které který na ne nebo o od po pro před při s se si tak také ten to u v ve z
        za ze že""",
    "da": """af at blev da de dem den denne der det dette du efter eller en er et for fra han har
        hun hvad hvis hvor i ikke jeg kan man med men når og om på sig sin skal som så til var
        ved vi vil være""",
    "de": """aber als am an auch auf aus bei bin bis da das dass dem den der des die dies diese
        diesem diesen dieser dieses doch du durch ein eine einem einen einer eines er es für hat
        hatte haben ich ihr ihre im in ist kann können man mit nach nicht noch nur ob oder sein
        seine sich sie sind so über um und uns unter vom von vor war waren was wenn wer werden
        wie wir wird wo wurde zu zum zur""",
    "el": """αλλά αν από αυτό για δεν είναι ένα η θα και με μια να ο οι που σε στα στη στην στο τα
        τη την της τις το τον του τους των ως""",
    "es": """a al como con cual cuando de del donde el él ella ellos en entre era es esa ese esta
        está están este esto fue ha han hay la las le les lo los más me mi no nos o para pero por
        que qué se ser si sin sobre son su sus también te tu un una unas uno unos y ya yo""",
    "fi": """ei että he hän ja jo joka jos kanssa kuin kun me mikä minä mitä mutta myös ne niin
        nämä ole oli olla on ovat se sekä sen sinä tai te tämä vain""",
    "fr": """à au aux avec c ce ces cet cette comme comment d dans de des donc dont du elle elles
        en est et été être eux il ils j je l la le les leur leurs lui m ma mais me mes mon n ne
        nos notre nous on ont ou où par pas plus pour qu que qui s sa sans se ses si son sont sur
        t te tu un une vos votre vous y""",
    "hu": """a az azt csak de egy el én és ez ezt ha hogy is ki már meg mi mint nem ő vagy van
        volt""",
    "it": """a ad agli ai al alla alle anche che chi ci come con d da dai dal dalla degli dei del
        dell della delle di e è ed essere gli ha hanno i il in io l la le lo loro ma mi ne nei nel
        nella non o per più questa questo se si sono su sua sul sulla suo tra un una uno""",
    "nl": """aan al als bij dan dat de deze die dit door een en er haar had hebben heeft het hij
        hoe ik in is je kan maar met naar niet nog of om ook op over te tot u uit van voor was
        wat we werd wij worden wordt ze zich zij zijn zo""",
    "no": """at av ble da de dem den denne der det dette du eller en er et etter for fra han har
        hun hva hvis hvor i ikke jeg kan man med men når og om på seg sin skal som så til var ved
        vi vil være å""",
    "pl": """a aby ale być był była było co czy dla do go i ich jak jako jego jej jest już która
        które który lub ma na nie o od oraz po przez przy są się ta tak te tego ten to tym w we z
        za ze że""",
    "pt": """a à ao aos as às com como da das de do dos e é ela ele eles em entre essa esse esta
        está este eu foi há isso mais mas me na não nas no nos o os ou para pela pelo por que são
        se sem ser seu sua também tem um uma você""",
    "ro": """a acest această al ale ca că care ce cu dar de din după ea ei el este eu fi fost în
        la mai nu o pe pentru prin sau să se sunt și un unei unui""",
    "ru": """а без бы был была были было быть в во вы да для до его ее её если же за и из или их
        к как когда который ли мы на не нет но о об он она они оно от по под при с со так также
        то у уже что чтобы эта эти это этот я""",
    "sv": """att av de dem den denna det detta du där efter eller en ett från för han har hon hur
        i inte jag kan man med men när och om på sig sin ska som så till vad var vara vi vid
        är""",
    "tr": """ama ben bir biz bu çok da daha de değil gibi her için ile ise kadar ki mı mi ne o
        olan olarak sen şu ve veya ya""",
}


@cache
def stop_words(language: str) -> frozenset[str]:
    """A language with no list of its own gets the English one, for the English in its pages."""
    return frozenset(fold(_LISTS.get(language, _LISTS["en"])).split())
