"""Every threshold and budget behind a diagnosis. `./run benchmark calibration` judges a change."""

# Findings. A gap is one if it is large by both of these measures, and its interval is above zero.
MATERIAL_SHARE = 0.1  # Of the higher of its two errors. A gain of this share is material too.
NEGLIGIBLE_SHARE_OF_GUESS = 0.005  # Of the error of guessing without the columns.
BIAS_CONFIRMED_SHARE = 0.5  # So much of an estimated bias must show on the held-out rows too.

# Verdicts.
LEAST_SIGNAL = 0.02  # The best of many models beats guessing by about this share on pure noise.
RULED_OUT_SHARE = 0.3  # A good fit has no room for a finding of this share of its error.
SUSPECT_SHARE_OF_ROOM = 0.5  # A gap or lead that is real may fill only so much of that room.
UNMEASURED_VARIANCE_SHARE = 2 / 3  # Of the error; an interval that reaches it measures nothing.
MILD_SHARE = 0.25  # A fault is mild below this share of its error,
MILD_SHARE_OF_GUESS = 0.03  # or below this share of the error of guessing.
UNBOUNDED_RATIO = 100  # An interval that reaches this many times its gap has no useful upper end.
RARE_CLASS_RATIO = 0.2  # A class is rare below this share of the commonest one's rows,
LEAST_RECALL = 0.5  # and overlooked if the model finds less than this share of it.

# Remedies. Each number is a share of the selected model's validation error.
LEAST_SURE_GAIN = 0.03  # For a gain that is beyond chance; any other must be material.
SURE_STOPPING_GAIN = 0.3  # Early stopping has no interval, so only a large gain counts as sure.
SURE_SHARE_OF_TUNED_GAIN = 1 / 3  # A move on one axis is as sure as tuning if it gains this much.
EQUAL_ERROR_SHARE = 0.01  # Within this, moving one control is as good as moving two.
LEVEL_SHARE = 0.05  # A curve that changes by less has levelled off.
NOTICEABLE_SHARE = 0.02  # The least that stopping early or training longer must change.

# Intervals, by the Bayesian bootstrap.
BOOTSTRAP_DRAWS = 2000
BOOTSTRAP_BUCKETS = 512  # More units are pooled at random, which keeps the spread of a mean.
SKEW_PER_RELATIVE_ERROR = 1.5  # How far the upper draws are stretched, as losses are skewed.
MOST_SKEW_STRETCH = 0.15  # More would hide over-tuning on the small sets where it happens.
# In folds, each row's loss also depends on the rows of the other folds. Resampling sees each such
# pair from one side only, which is half of the variance of a difference on the same rows.
FOLD_WIDENING = 2**0.5
SET_WIDENING = 1.15  # Percentiles of a few hundred skewed losses cover less than they claim.

# The work that the reference models may do. Rows and cells are for all of their fits together.
REFERENCE_FITS = 10
REFERENCE_TRAINING_CELLS = 600_000
REFERENCE_TRAINING_ROWS = 60_000
REFERENCE_HELD_OUT_ROWS = 20_000
ENOUGH_HELD_OUT_ROWS = 8000  # No further fit is made once so many rows are scored.
FEWEST_REFERENCE_ROWS = 1000  # No fit's set is thinned below this.
REFERENCE_COLUMNS = 60  # The kernel model and the term search see the strongest ones.
WIDE_TABLE_COLUMNS = 50  # Past this trees are slow, and one size of tree must do.

# The Gaussian process among the references.
KERNEL_ROWS = 10_000  # For a single fit; half as many for each of several.
KERNEL_TUNING_ROWS = 300
KERNEL_TUNING_STEPS = 20
KERNEL_CENTRES = 500  # The inducing points of the Nyström approximation.
KERNEL_CHUNK_ROWS = 500  # Their features are computed so many rows at a time.
KERNEL_LARGEST_LOG = 16.0  # Of a variance against the noise, which keeps the solve stable.
KERNEL_PRIOR_SPREAD = 1.5  # The prior's standard deviation for the log of a length scale.

# The stepwise search for terms among the references.
TERM_SEARCH_ROWS = 2000
TERM_SEARCH_CLASSES = 3  # Each class takes a search of its own, so more are not searched.
NONLINEAR_COLUMNS = 16  # Only the strongest columns get curves and products.
MOST_TERMS = 40
TERM_SEARCHES_FINISHED = 2  # The search starts in several ways, and the best so many go on.
TERM_PATIENCE = 2  # Terms in a row that may fail to help, since some help only together.
COLLINEAR_SHARE = 1e-8  # A term with less of its variance left is a copy of those chosen.
TERM_ROUNDING_SHARE = 1e-10  # Of the target's variance: terms are computed in single precision.
MOST_SUGGESTED_TERMS = 3
