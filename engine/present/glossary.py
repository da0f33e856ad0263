"""Every term that the window uses: plain words, the textbook term, its Chinese name and more."""

from dataclasses import dataclass


@dataclass(frozen=True)
class GlossaryEntry:
    plain: str
    term: str
    chinese: str  # Simplified, then traditional where that differs.
    explanation: str


def _entries(text: str) -> dict[str, GlossaryEntry]:
    """Each paragraph is `keys | plain words | term | Chinese`, and then the explanation."""
    entries: dict[str, GlossaryEntry] = {}
    for paragraph in text.strip().split("\n\n"):
        heading, *lines = paragraph.splitlines()
        keys, plain, term, chinese = heading.split(" | ")
        entries |= dict.fromkeys(keys.split(), GlossaryEntry(plain, term, chinese, " ".join(lines)))
    return entries


# Keys are the names that settings, sets, gaps, verdicts, checks, metrics, axes and families have.
GLOSSARY = _entries("""
train | The rows that the model learns from | Training set | 训练集 / 訓練集
The model's parameters are fitted to these rows, so its error on them is flattering.

train_val | Unseen rows like the training rows | Training-validation set | 训练-验证集 / 訓練-驗證集
Held out from the training data. It tells variance from a difference in the data.

val | The rows that choose the settings | Validation set | 验证集 / 驗證集
No model learns from these rows, but settings are compared and chosen on them.

test | The rows kept for the very end | Test set | 测试集 / 測試集
Sealed until you reveal it. It is a fair score only while no choice depends on it.

reveal | Looking at the test set | Information leak | 信息泄露 / 資訊洩漏
Each setting changed after a look is tuned to the test set a little, so its error grows too kind.

bayes bayes_error | The lowest error possible | Bayes error | 贝叶斯误差 / 貝氏誤差
What even a perfect model gets wrong, since the columns do not settle the target. Enter it if you
know it (human-level error, say). Otherwise it is estimated, with a range, as what the best model
should reach with ten times the rows.

avoidable_bias | Pattern that the model misses | Avoidable bias | 可避免偏差
The gap from the Bayes error to the training error. A model that fits noise hides some of its bias
from this gap, so the verdict comes from the error budget.

variance | Dependence on the rows drawn | Variance | 方差 / 變異數
The part of the error that more rows, or a steadier model, would remove. The ladder's gap of this
name is often wider, since it also holds noise that the model has fitted.

mismatch | Your deployment data is different | Data mismatch | 数据不匹配 / 資料不匹配
The gap from the training-validation error to the validation error. Rows like the deployment
data close it.

val_overfit | Tuned too closely | Overfitting to the validation set | 验证集过拟合 / 驗證集過擬合
The gap from the validation error to the test error. It grows when many settings are compared on
few validation rows.

high_bias | The model is too simple | Underfitting | 欠拟合 / 欠擬合
A tenth of the error or more can go without new rows, and bias is a larger part than variance. Add
complexity, regularise less, or use another kind of model.

high_variance | The model learns the noise | Overfitting | 过拟合 / 過擬合
A tenth of the error or more can go without new rows, and variance is a larger part than bias.
Simplify, regularise more, use a steadier model, or add rows.

short_of_rows | More rows would help | Limited by data | 样本不足 / 樣本不足
No change that was tried clearly lowers the error by a tenth, but ten times the rows should take
away a quarter of it or more. The model is not at fault.

good_fit | Nothing tried does much better | Good fit | 良好拟合 / 良好擬合
No change that was tried clearly lowers the error by a tenth, and ten times the rows should take
away less than a quarter.

no_signal | No better than guessing | No signal | 无信号 / 無訊號
Not even the best model clearly beats always answering the mean or the commonest class.

inconclusive | Too early to say | Inconclusive | 无定论 / 無定論
There are too few rows, positives or groups to tell, or a warning of a leak is still open. The
advice says what would settle it.

budget | What the error is made of | Error budget | 误差预算 / 誤差預算
The last measured error as noise, bias, variance, data mismatch and over-tuning. No part is
negative, and they add up to the whole.

improve | Apply remedies until none helps | Greedy model selection | 贪心模型选择 / 貪婪模型選擇
It applies the best remedy again and again, until none helps beyond chance. It never looks at the
test set, and one Undo takes back all of its steps.

bias | Pattern that the model misses | Bias | 偏差
The part of the error that more rows will not remove, but a better model would. Among refitted
models, bias² is how far their average lies from the truth, squared.

noise | What no model can predict | Noise | 噪声 / 雜訊
The part of the error that no model removes with these columns: the Bayes error. Only columns that
say something new about the target lower it.

ladder | From the best possible error to the test error | Error ladder | 误差阶梯 / 誤差階梯
Five errors in order. Each gap between two of them has a cause and a remedy of its own.

interval | How sure a number is | 95% interval | 置信区间 / 信賴區間
The range of values that agree with these rows. A gap counts only if its interval lies above zero.

target | What to predict | Target | 目标变量 / 目標變數
The column that the model predicts.

features | What to predict from | Features | 特征 / 特徵
The columns that the model may use.

task | A number or a class | Task | 任务 / 任務
Regression predicts a number. Classification predicts one of a few classes.

regression | Predicting a number | Regression | 回归 / 迴歸
The target is an amount, and errors measure how far off each prediction is.

classification | Predicting a class | Classification | 分类 / 分類
The target is one of a few labels, and the model gives each a probability.

deploy deploy_where | The rows that the model will meet | Deployment data | 部署数据 / 部署資料
Rows from where the model will be used. They become the validation and test sets.

time time_order | Learning from the past only | Time-ordered split | 时序划分 / 時序劃分
The rows are cut in time order before any shuffling, so that no model sees its future.

time_gap | Room between past and future | Gap | 间隔 / 間隔
Rows left unused after the training period, since neighbours in time resemble one another.

group groups | Related rows stay together | Grouped split | 分组划分 / 分組劃分
All rows of one patient, customer or machine go to one set, so none can be recognised.

sets | Sets that you have marked | Predefined split | 预定义划分 / 預定義劃分
A column whose values, such as train, validation and test, say where each row goes.

copies_together duplicates | Identical rows | Duplicates | 重复样本 / 重複樣本
A copy in the validation set tests memory, so copies stay in one set with their originals.

split | The share of rows in each set | Split ratio | 划分比例 / 切分比例
Training, validation and test shares: 60/20/20 suits small tables, and 90/5/5 very large ones.

seed | Which shuffle | Random seed | 随机种子 / 隨機種子
The same seed gives the same numbers. Another one shows how much is chance.

scheme | How held-out rows are chosen | Validation scheme | 验证方法 / 驗證方法
More fits give a steadier error and take longer.

holdout | One validation set | Hold-out validation | 留出验证 / 留出驗證
One fit, scored on rows set aside. It is enough for a large table.

kfold folds | Each part takes a turn | K-fold cross-validation | K折交叉验证 / K折交叉驗證
The rows are cut into K folds. Each is held out once while the others train.

iterated repeats | Reshuffled folds | Iterated K-fold | 乱序K折交叉验证 / 亂序K折交叉驗證
K-fold, repeated P times with a new shuffle each time. It steadies a small table's error.

loo | Each row takes a turn | Leave-one-out | 留一法
One fit for each row, trained on all the others.

fit | One trained model | Fit | 拟合 / 擬合
One model trained on one list of rows. Errors are averaged over the fits.

model | The kind of model | Model family | 模型类别 / 模型類別
Models of one family differ only in their complexity and regularisation.

blend | Several strong models together | Weighted ensemble | 加权集成 / 加權集成
A weighted mean of a few strong, unlike models, with nothing to tune. It is usually the best model
here, and the slowest. Its weights never see the rows that score them.

members | The models in the blend | Base learners | 基学习器 / 基學習器
Each is fitted on its own. Where their mistakes differ, their weighted mean can beat them all.

complexity | How flexible the model is | Model complexity | 模型复杂度 / 模型複雜度
A more complex model follows finer patterns, and more of the noise.

degree max_degree | The highest power | Polynomial degree | 多项式次数 / 多項式次數
Degree 1 is a straight line. Each further degree allows one more bend.

lambda lambdas regularisation | A brake on complexity | Regularisation | 正则化 / 正則化
It holds the model back, which trades variance for bias. λ is the penalty on large weights.

interactions | Columns multiplied together | Interaction terms | 交互项 / 交互項
They let one column's effect depend on another, at the cost of many more terms.

recommended | The simplest of the best | One-standard-error rule | 一倍标准误准则 / 一倍標準誤準則
The simplest setting whose validation error cannot be told from the lowest. It is always chosen on
the validation rows, since they stand for deployment.

learning_rate | The size of each step | Learning rate | 学习率 / 學習率
Too small a step trains slowly. Too large a step diverges.

epochs | How long to train | Iterations | 迭代次数 / 迭代次數
The most passes, rounds or trees to train for.

batch_size | Rows in each step | Batch size | 批量大小 / 批次大小
Smaller batches give more, noisier steps in each pass.

stop_at | Stopping at the best moment | Early stopping | 早停法
Training ends where the validation error is lowest, before the model learns the noise.

patience | How long to wait | Patience | 耐心值
The iterations without improvement after which training stops early.

learning | Would more rows help? | Learning curve | 学习曲线 / 學習曲線
The errors against the number of training rows.

baseline | Just guessing | Baseline | 基线 / 基準
The error of always answering the mean or the commonest class.

metric | How errors are measured | Metric | 评估指标 / 評估指標
An error is the mean loss per row, averaged over the fits. Lower is better.

mse | The average squared miss | Mean squared error | 均方误差 / 均方誤差
Large misses count for much more than small ones. Its units are the target's, squared.

mae | The average miss | Mean absolute error | 平均绝对误差 / 平均絕對誤差
It is in the target's units, and a few wild rows move it little.

error | The share of wrong answers | Error rate | 错误率 / 錯誤率
One minus the accuracy. It flatters a model that ignores a rare class.

balanced_error | Every class counts equally | Balanced error | 平衡错误率 / 平衡錯誤率
The mean of the classes' own error rates.

log_loss | Surprise at the truth | Log loss | 对数损失 / 對數損失
It scores the probabilities, and punishes a confident mistake hard.

brier | The probabilities' squared miss | Brier score | 布里尔分数 / 布賴爾分數
It scores the probabilities, and splits exactly into bias², variance and noise.

RMSE | The typical miss | Root mean squared error | 均方根误差 / 均方根誤差
The square root of the mean squared error, in the target's units.

R² | The share explained | Coefficient of determination | 决定系数 / 決定係數
1 is perfect, 0 is no better than the mean, and below 0 is worse.

Accuracy | The share of right answers | Accuracy | 准确率 / 準確率
Compare it with the share of the commonest class.

AUC | How well classes are ranked | Area under the ROC curve | 曲线下面积 / 曲線下面積
The chance that a row of a class outscores a row outside it. 0.5 is guessing.

target_leak | A column gives the answer away | Target leakage | 目标泄露 / 目標洩漏
Such a column is rarely known when the prediction is needed, so the scores are too good.

identifier | A row number or an id | Identifier | 标识符 / 識別碼
It names a row and says nothing about new ones.

new_classes | Classes that training lacks | Unseen classes | 未见类别 / 未見類別
A model never answers a class that it has not seen.

near_twins | One label, spelled in two ways | Inconsistent labels | 标签不一致 / 標籤不一致
Until they are matched, “high” and “high.” count as different labels.

interpolated | Rows made from other rows | Oversampling before the split | 过采样泄露 / 過採樣洩漏
Held-out rows are then blends of training rows, so the scores are too good.

preparation | What is done to the columns first | Feature engineering | 特征工程 / 特徵工程
The parts of dates, logarithms and added terms. Each fit learns them from its own training rows.

shift | Columns that have moved | Covariate shift | 协变量偏移 / 共變量偏移
Their values in the deployment data differ from those that the model learned from.

imbalance | One class is rare | Class imbalance | 类别不平衡 / 類別不平衡
Always answering the commonest class then looks accurate.

outliers | A few extreme rows | Outliers | 离群值 / 離群值
They carry most of the error. Some are codes for a missing value, such as −200 or 999.

small_set | Few rows to score on | Small sample | 小样本 / 小樣本
An error measured on few rows is mostly chance.
""")


SCHEMES = {
    "holdout": "hold-out",
    "kfold": "K-fold",
    "iterated": "iterated K-fold",
    "loo": "leave-one-out",
}
