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


def says_birth(name: str) -> bool:
    return _has(name, "birth|birthday|birthdate|born|dob") or bool(re.search("出生|生日", name))


def derives_from(name: str, source: str) -> bool:
    """Whether the name extends the other, as “log price” extends “price”."""
    return len(source) > 1 and bool(words(source)) and set(words(source)) < set(words(name))
