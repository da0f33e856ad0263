"""The study: one frozen value that holds every setting.

Each setting is declared here, once. `settings` derives the rest from these declarations.
`None` means that Fitlens chooses.
"""

from typing import Annotated, Literal

from msgspec import Meta, Struct, field

Kind = Literal["number", "category", "date", "text"]
Task = Literal["regression", "classification"]
Scheme = Literal["holdout", "kfold", "iterated", "loo"]
DateOrder = Literal["day_first", "month_first"]
MetricName = Literal["mse", "mae", "error", "balanced_error", "log_loss", "brier"]

Amount = Annotated[float, Meta(ge=0, le=1e300)]
Finite = Annotated[float, Meta(ge=-1e300, le=1e300)]
Whole = Annotated[int, Meta(ge=0)]
Seed = Annotated[int, Meta(ge=0, lt=2**32)]
Count = Annotated[int, Meta(ge=1, le=1_000_000)]
NamedPoint = tuple[tuple[str, Amount], ...]

ROW_ORDER = "(row order)"  # As the time column: the rows are in time order as they stand.


def name_key(name: str) -> str:
    """A key for comparing column names that ignores case and spacing."""
    return " ".join(name.split()).casefold()


def about(title: str, description: str) -> Meta:
    return Meta(title=title, description=description)


class Section(Struct, frozen=True, forbid_unknown_fields=True):
    """A group of settings. It is hashable, so it can be part of a task's cache key."""


class Recipe(Section, frozen=True):
    """Generated data, whose true function is known."""

    function: Annotated[str, about("Function", "The true relation.")] = "cubic"
    rows: Annotated[int, Meta(ge=10, le=1_000_000), about("Rows", "How many to draw.")] = 200
    noise: Annotated[
        float, Meta(ge=0, le=10), about("Noise", "Its standard deviation, against the signal's.")
    ] = 0.3
    shift: Annotated[
        float, Meta(ge=0, le=10), about("Shift", "How far the deployment rows move; 0 for none.")
    ] = 0.0
    draw: Annotated[Seed, about("Draw", "Which random sample to take.")] = 0


class Reading(Section, frozen=True):
    """How a file is read. What is left unset is worked out from the file."""

    encoding: Annotated[
        str | None, about("Encoding", "Text encoding, such as utf-8 or gb18030.")
    ] = None
    separator: Annotated[
        str | None, about("Separator", "What parts the cells; a space means runs of spaces.")
    ] = None
    sheet: Annotated[str | None, about("Sheet", "The workbook's sheet.")] = None
    header_row: Annotated[
        Whole | None, about("Header row", "The line that names the columns; 0 for none.")
    ] = None
    decimal: Annotated[
        Literal["point", "comma"] | None, about("Decimal mark", "Settles numbers such as 1,234.")
    ] = None
    date_order: Annotated[
        DateOrder | None, about("Date order", "Settles dates such as 03/04/2024.")
    ] = None
    missing_codes: Annotated[
        tuple[str, ...], about("Missing-value codes", "Values that mean missing, such as -200.")
    ] = ()
    column_codes: Annotated[
        tuple[tuple[str, str], ...],
        about("Codes by column", "COLUMN=VALUE: missing in that column only."),
    ] = ()
    kinds: Annotated[
        tuple[tuple[str, Kind], ...],
        about("Column types", "COLUMN=TYPE: number, category, date or text."),
    ] = ()
    match_labels: Annotated[
        tuple[str, ...],
        about("Near twins matched", "Columns in which labels such as high and high. are one."),
    ] = ()


class Source(Section, frozen=True):
    """Where a table comes from: a file, pasted cells, a recipe or a table that ships with us."""

    path: str = ""
    pasted: str = ""
    recipe: Recipe | None = None
    bundled: str = ""
    reading: Reading = field(default_factory=Reading)


class Columns(Section, frozen=True):
    """What the model predicts, and from what."""

    target: Annotated[
        str | None, about("Target", "The column to predict (default: the last usable one).")
    ] = None
    task: Annotated[
        Task | None, about("Task", "Predict a number or a class (default: inferred).")
    ] = None
    features: Annotated[
        tuple[str, ...] | None,
        about("Columns", "The columns to predict from (default: every usable one)."),
    ] = None
    exclude: Annotated[tuple[str, ...], about("Left out", "Columns to leave out.")] = ()


class Sampling(Section, frozen=True):
    """How rows are dealt into sets and fits."""

    split: Annotated[
        tuple[Amount, Amount, Amount] | None,
        about("Split", "Training, validation and test shares, such as 60/20/20."),
    ] = None
    scheme: Annotated[
        Scheme | None, about("Scheme", "How the model is validated (default: by table size).")
    ] = None
    folds: Annotated[int, Meta(ge=2, le=1000), about("Folds", "K, the number of folds.")] = 4
    repeats: Annotated[
        int, Meta(ge=1, le=100), about("Repeats", "P, the shuffles of iterated K-fold.")
    ] = 5
    seed: Annotated[Seed, about("Seed", "The same seed gives the same numbers.")] = 0
    time: Annotated[
        str | None,
        about("Time", "The column that orders the rows; empty for none (default: a sorted date)."),
    ] = None
    time_gap: Annotated[
        Whole, about("Gap", "Rows left unused between a fit's past and its future.")
    ] = 0
    group: Annotated[
        str | None, about("Group", "Rows that share this column's value stay in one set.")
    ] = None
    sets: Annotated[
        str | None, about("Own split", "A column with values such as train, validation, test.")
    ] = None
    copies_together: Annotated[
        bool | None,
        about("Keep copies together", "Identical rows stay in one set (default: if many)."),
    ] = None
    deploy_where: Annotated[
        tuple[str, str] | None,
        about("Deployment rows", "COLUMN=VALUE: the rows that are deployment data."),
    ] = None
    train_on_deployment: Annotated[
        bool,
        about("Training on deployment rows", "Train on half of those that would validate."),
    ] = False


class Preparing(Section, frozen=True):
    """What is done to the columns and the target before a model of any family is fitted."""

    date_parts: Annotated[
        bool, about("Date parts", "Predict from the hour, weekday and season of dates.")
    ] = True
    trend: Annotated[
        bool | None,
        about("Trend", "Predict from the time column as a number (default: if it is named)."),
    ] = None
    transform: Annotated[
        Literal["log", "none"],
        about("Target's scale", "Fit the target's logarithm. Errors stay in its own units."),
    ] = "none"
    nonnegative: Annotated[bool, about("Never below 0", "Raise negative predictions to 0.")] = False
    loss: Annotated[
        Literal["squared", "absolute"] | None,
        about("Fit by", "The error that fitting minimises (default: under MAE, the better one)."),
    ] = None
    log_columns: Annotated[
        tuple[str, ...], about("Logarithms", "Columns to replace by their logarithms.")
    ] = ()
    products: Annotated[
        tuple[tuple[str, str], ...], about("Products", "A*B: add that product, or A*A a square.")
    ] = ()
    steps: Annotated[
        tuple[tuple[str, Finite], ...],
        about("Steps", "COLUMN=VALUE: add a column that is 1 above that value, and else 0."),
    ] = ()


class Fitting(Section, frozen=True):
    """What a model family may read besides the selected point."""

    max_degree: Annotated[
        Annotated[int, Meta(ge=1, le=30)] | None,
        about("Highest degree", "The grid covers degrees 1 to this."),
    ] = None
    lambdas: Annotated[
        Annotated[tuple[Amount, ...], Meta(min_length=1, max_length=200)] | None,
        about("λ values", "The λ of the grid."),
    ] = None
    interactions: Annotated[
        bool, about("Interactions", "Include products of different columns.")
    ] = True
    learning_rate: Annotated[
        Annotated[float, Meta(gt=0, le=1e6)] | None,
        about("Learning rate", "The size of each step (default: a stable one)."),
    ] = None
    epochs: Annotated[
        Count | None, about("Epochs", "The most passes, rounds or trees to train for.")
    ] = None
    batch_size: Annotated[Count | None, about("Batch size", "Rows in each step.")] = None
    stop_at: Annotated[
        Count | None, about("Stop at", "Make the model the one after this many iterations.")
    ] = None


class Pin(Section, frozen=True):
    """A model kept for comparison. With an empty point, Fitlens finds a good one."""

    model: str
    point: NamedPoint = ()
    fitting: Fitting = field(default_factory=Fitting)


class Predicted(Section, frozen=True, tag="predictions"):
    """A model trained elsewhere, given as a table of set, actual and predicted values."""

    set_column: str | None = None
    actual_column: str | None = None
    predicted_column: str | None = None
    test_as_validation: bool = False  # For a table whose only held-out rows are called test.


class Logged(Section, frozen=True, tag="history"):
    """A model trained elsewhere, given as training logs, one for each fold."""

    logs: tuple[Source, ...]
    measure: str | None = None


class EnteredErrors(Section, frozen=True, tag="errors"):
    """A model trained elsewhere, given as its errors. The Bayes error is the study's."""

    train: Amount
    val: Amount
    train_val: Amount | None = None
    test: Amount | None = None


class Study(Section, frozen=True):
    data: Source | None = None
    deploy: Source | None = None
    outside: Predicted | Logged | EnteredErrors | None = None
    columns: Columns = field(default_factory=Columns)
    sampling: Sampling = field(default_factory=Sampling)
    fitting: Fitting = field(default_factory=Fitting)
    preparing: Preparing = field(default_factory=Preparing)
    model: Annotated[str, about("Model", "The model family.")] = "polynomial"
    point: NamedPoint = ()  # Axes left out take their recommended values.
    metric: Annotated[
        MetricName | None, about("Metric", "How errors are measured (default: by task).")
    ] = None
    patience: Annotated[
        Count | None, about("Patience", "Iterations without improvement before stopping early.")
    ] = None
    bayes_error: Annotated[
        Amount | None,
        about("Bayes error", "The lowest possible error, if you know it (default: estimated)."),
    ] = None
    pins: tuple[Pin, ...] = ()
    answered: tuple[str, ...] = ()  # `Check.key` of each warning that the user has dismissed.
    shown: tuple[str, ...] = ()  # The columns that the Fit plots follow.
    title: str = ""
    note: str = ""  # What to look at and what to try; shown above the plots.
