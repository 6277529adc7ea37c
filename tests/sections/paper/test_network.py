import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.special import softmax
from scipy.stats import chi2_contingency
from sklearn.naive_bayes import BernoulliNB

from msc_lib.sections.paper.dataset import chi_square, count_ngrams, strongest
from msc_lib.sections.paper.network import PSEUDO_COUNT, Network, log_priors

TOPICS, FEATURES, CATEGORIES = 3, 8, 2


@pytest.fixture(scope="module")
def sample():
    """Each feature copies an earlier one now and then, so that there is a tree to find."""
    rng = np.random.default_rng(0)
    categories = rng.integers(CATEGORIES, size=600)
    topics = (categories + rng.integers(TOPICS, size=600) * (rng.random(600) < 0.7)) % TOPICS
    present = rng.random((600, FEATURES)) < rng.uniform(0.05, 0.6, (TOPICS, FEATURES))[topics]
    for feature in range(1, FEATURES):
        present[:, feature] = np.where(rng.random(600) < 0.5, present[:, rng.integers(feature)], present[:, feature])
    present[topics == 0, 5] = False
    return sparse.csr_matrix(present, dtype=np.float32), topics, categories


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_tan_has_the_tree_and_the_posteriors_of_pgmpy(sample):
    from pgmpy.estimators import BayesianEstimator, TreeSearch
    from pgmpy.inference import VariableElimination
    from pgmpy.models import DiscreteBayesianNetwork

    matrix, topics, categories = sample
    names = [f"x{feature}" for feature in range(FEATURES)]
    frame = pd.DataFrame(matrix.toarray().astype(int), columns=names).assign(topic=topics)
    tree = TreeSearch(frame, root_node="x0", n_jobs=1).estimate("tan", class_node="topic", show_progress=False)
    network = Network.fit(matrix, topics, TOPICS, tree=True)
    edges = {(names[parent], names[child]) for child, parent in enumerate(network.parent) if child}
    assert edges == {edge for edge in tree.edges if "topic" not in edge}

    frame = frame.assign(category=categories)
    theirs = DiscreteBayesianNetwork([*tree.edges, ("category", "topic")])
    estimator = BayesianEstimator(theirs, frame)
    theirs.add_cpds(*estimator.get_parameters(prior_type="dirichlet", pseudo_counts=PSEUDO_COUNT, n_jobs=1))
    ours = softmax(
        log_priors(categories, topics, CATEGORIES, TOPICS)[categories] + network.log_likelihood(matrix), axis=1
    )
    inference = VariableElimination(theirs)
    for row, evidence in enumerate(frame.drop(columns="topic").head(30).to_dict("records")):
        assert ours[row] == pytest.approx(inference.query(["topic"], evidence, show_progress=False).values)


def test_naive_bayes_is_that_of_scikit_learn(sample):
    matrix, topics, _ = sample
    ours = softmax(Network.fit(matrix, topics, TOPICS, tree=False).log_likelihood(matrix), axis=1)
    theirs = BernoulliNB(alpha=PSEUDO_COUNT, fit_prior=False).fit(matrix, topics).predict_proba(matrix)
    assert ours == pytest.approx(theirs, abs=1e-5)


def test_chi_square_is_that_of_the_contingency_table(sample):
    matrix, topics, _ = sample
    expected = [chi2_contingency(pd.crosstab(column, topics)).statistic for column in matrix.toarray().T]
    assert chi_square(matrix, topics) == pytest.approx(expected)
    assert strongest(chi_square(matrix, topics), 3).tolist() == np.argsort(expected)[::-1][:3].tolist()


def test_ngrams_are_of_one_to_three_words():
    assert count_ngrams(["a b c d"])[1] == ["a", "a b", "a b c", "b", "b c", "b c d", "c", "c d", "d"]


def test_an_unseen_category_gets_the_overall_shares():
    priors = np.exp(log_priors(np.array([0, 0, 0, 1]), np.array([0, 0, 0, 1]), 3, 3))
    assert priors[2] == pytest.approx([0.75, 0.25, 0], abs=0.01)
