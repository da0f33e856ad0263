"""What a column's name says about it. Values alone cannot tell a row number from x = 1, 2, 3."""

import re

_IDS = "id|ids|uid|uuid|guid|pk|key|identifier|serial|isbn|sku|ssn|mrn|rowid|rownum|rownames"
_COUNTERS = (
    "index|idx|row|rows|no|nr|num|number|record|obs|observation|instant|instance|case|sample|"
    "entry|seq|sn|code|unnamed|order|invoice|ticket|account|phone|transaction"
)
_SUBJECTS = (
    "subject|subj|patient|participant|person|individual|respondent|user|customer|client|student|"
    "employee|speaker|player|animal|household|donor|userid|patientid|subjectid|customerid"
)
_CLUSTERS = (
    "group|cluster|site|centre|center|hospital|clinic|school|store|shop|family|batch|lot|device|"
    "machine|engine|unit|sensor|station|session|farm|firm|company"
)
_TIMES = (
    "t|time|timestamp|date|year|yr|quarter|month|week|day|hour|minute|second|period|step|timestep|"
    "epoch|cycle|tick"
)
_QUANTITIES = "x|n|k|age|size|dose|level|length|depth|distance|rank|count|degree|temperature"
_CLASSES = (
    "class|type|category|kind|species|cultivar|variety|digit|letter|cluster|segment|group|genre|"
    "topic|activity|colou?r|region|origin|brand|diagnosis|status|state|mode|code"
)
_AMOUNTS = (
    "counts?|cnt|n|num|nb|total|times|frequency|quantity|qty|ratings?|stars?|scores?|points|"
    "quality|satisfaction|likert|visits|claims|children|kids|goals|defects|accidents|purchases|"
    "orders|calls|rooms|bedrooms|days|weeks|months|years|hours|age"
)
_KINDS = "class|type|category|kind|occ|occupation|job|title|role|industry|sector|diagnosis|breed"
_NAMES = "names?|title|author|city|town|village|county|country|state|province|district|company"


def words(name: str) -> list[str]:
    """“PassengerId” and “passenger_id” have the same words. Digits are left out."""
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def _made_of(name: str, *choices: str) -> bool:
    found = words(name)
    return bool(found) and all(re.fullmatch("|".join(choices), word) for word in found)


def _has(name: str, choices: str) -> bool:
    return any(re.fullmatch(choices, word) for word in words(name))


def says_id(name: str) -> bool:
    """True for “id”, “Row no.” or “customer”, but not for “number of rooms”."""
    if name.strip().endswith("#") or re.search("编号|編號|序号|序號|学号|學號|工号", name):
        return True
    if re.fullmatch(r"NO\d?", name):  # NO and NO2 are gases. Row numbers show in their values.
        return False
    ends = words(name)[:1] + words(name)[-1:]
    return any(re.fullmatch(_IDS, word) for word in ends) or _made_of(name, _COUNTERS, _SUBJECTS)


def says_subject(name: str) -> bool:
    if re.search("患者|病人|受试者|受試者|被试|用户|用戶|客户|客戶", name):
        return len(name) <= 3 or says_id(name)
    return _has(name, _SUBJECTS) and _made_of(name, _SUBJECTS, _IDS, _COUNTERS, "name")


def says_cluster(name: str) -> bool:
    """Whether the name, such as “site”, may mean either a group of rows or a plain category."""
    return says_id(name) or _made_of(name, _CLUSTERS, _COUNTERS, "name")


def says_time(name: str) -> bool:
    return _has(name, f"(?:{_TIMES})s?") or bool(re.search("年|月|日|时间|時間", name))


def says_quantity(name: str) -> bool:
    return says_time(name) or _has(name, _QUANTITIES)


def says_class(name: str) -> bool:
    """True for “glass type”, “type of glass” or “cluster no.”, but not for “class size”."""
    if re.search("(类别|類別|类型|類型|种类|種類|品种|品種|分类|分類)$", name):
        return True
    phrase = " ".join(words(name))
    return bool(
        re.search(rf"\b(?:{_CLASSES})(?: (?:id|no|num|number|label))?$|^(?:{_CLASSES}) of ", phrase)
    )


def says_kind(name: str) -> bool:
    """Whether it sorts rows into kinds, of which there may be hundreds."""
    return _has(name, _KINDS) or bool(re.search("类|類|职业|職業|职位|職位|行业|行業", name))


def says_amount(name: str) -> bool:
    """Whether it names a count or a rating."""
    if re.search(
        "次数|次數|数量|數量|个数|個數|人数|人數|评分|評分|得分|星级|星級|满意度|滿意度", name
    ):
        return True
    return _has(name, _AMOUNTS) or words(name)[:2] in (["number", "of"], ["no", "of"])


def says_name(name: str) -> bool:
    """Whether its labels name people, places or things. A “class name” names a class."""
    if re.search("姓名|名称|名稱|名字|城市|国家|國家|省份", name):
        return True
    return _has(name, _NAMES) and not _has(name, "class|label|species|category|type|target")


def says_birth(name: str) -> bool:
    return _has(name, "birth|birthday|birthdate|born|dob") or bool(re.search("出生|生日", name))


def derives_from(name: str, source: str) -> bool:
    """Whether the name extends the other, as “log price” extends “price”."""
    return len(source) > 1 and bool(words(source)) and set(words(source)) < set(words(name))
