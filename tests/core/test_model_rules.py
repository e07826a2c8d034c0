"""The rules for faults, retries, prices, credentials and keys. No request is made."""

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from leanevo.core.agents.protocol import Ask, ChatMessage
from leanevo.core.budget import Caps
from leanevo.core.config.attempt import AttemptConfig
from leanevo.core.config.settings import Settings
from leanevo.core.errors import InputError
from leanevo.core.llm.credentials import Route, resolve_route
from leanevo.core.llm.faults import FaultError, classify_fault, is_service_fault
from leanevo.core.llm.gateway import compute_reply_key
from leanevo.core.llm.library import load_litellm
from leanevo.core.llm.model import Model
from leanevo.core.llm.pricing import Usage
from leanevo.core.llm.retry import RetryBackoff
from leanevo.sessions.records import Reply
from leanevo.trusted_lean.problem import compute_digest

BILLING_ERRORS = [
    "Your credit balance is too low to access the Anthropic API.",
    "You have reached your specified API usage limits. You will regain access on 2027-02-01.",
    "Billing hard limit has been reached",
    "You exceeded your current quota, please check your plan and billing details.",
    "Insufficient Balance",
    "Budget has been exceeded! Current cost: 10.2, Max budget: 10.0",
    "Quota exceeded for requests per day. Please retry in 20s.",
]
PROMPT_ERRORS = [
    "This model's maximum context length is 8192 tokens. However, you requested 9000 tokens.",
    "prompt is too long: 210000 tokens > 200000 maximum",
    "The input token count (1200000) exceeds the maximum number of tokens allowed (1048576).",
    "the request exceeds the available context size, try increasing it",
    "The response was filtered due to the prompt triggering the content management policy.",
    "Invalid prompt: your prompt was flagged as potentially violating our usage policy.",
    "messages: text content blocks must be non-empty",
]
RATE_ERRORS = [
    "Quota exceeded for quota metric 'Generate Content API requests per minute'",
    "You exceeded your current quota, please check your plan and billing details. Retry in 7s.",
    "Rate limit reached on tokens per min (TPM). Add a payment method at /account/billing.",
    "Requests have exceeded the call rate limit. Please go here to increase the quota.",
    "Quota exceeded",
]
token_counts = st.integers(0, 400_000)


@pytest.mark.parametrize("text", BILLING_ERRORS)
def test_a_billing_error_is_the_services_under_any_status(text):
    assert {classify_fault(status, text) for status in (400, 402, 403, 413, 429)} == {"billing"}
    assert is_service_fault(Reply("k", "m", text, "refused", 0, 0.0))


@pytest.mark.parametrize("text", PROMPT_ERRORS)
def test_a_fault_of_one_prompt_is_the_agents(text):
    assert classify_fault(400, text) == "prompt"
    assert not is_service_fault(Reply("k", "m", text, "refused", 0, 0.0))


@pytest.mark.parametrize("text", RATE_ERRORS)
def test_a_per_minute_quota_is_a_rate_limit(text):
    assert classify_fault(429, text) == "rate"


@given(st.integers(400, 599).filter(lambda status: status != 413), st.text())
def test_an_unknown_error_is_never_the_agents(status, text):
    assert classify_fault(status, text) != "prompt"


@given(st.lists(st.integers(1, 256), min_size=1, max_size=8))
def test_a_round_of_faults_counts_once(round_sizes):
    backoff = RetryBackoff()
    for size in round_sizes:
        round_index = backoff.round_index
        for _ in range(size):
            backoff.record_fault(FaultError("service", "overloaded"), round_index, 600)
    assert (backoff.fatal_fault is not None) == (len(round_sizes) >= 6)


@given(token_counts, token_counts, token_counts, st.booleans())
def test_reasoning_is_counted_once_wherever_it_is_reported(prompt, text, reasoning, is_inside):
    reported = {
        "prompt_tokens": prompt + 1,
        "completion_tokens": text + reasoning if is_inside else text,
        "total_tokens": prompt + 1 + text + reasoning,
        "completion_tokens_details": {"reasoning_tokens": reasoning},
    }
    usage = Usage.from_report(reported)
    assert (usage.input_tokens, usage.output_tokens) == (prompt + 1, text + reasoning)


@given(
    st.sampled_from(
        ["gpt-5", "claude-sonnet-4-5", "gemini/gemini-2.5-pro", "dashscope/qwen-flash"]
    ),
    st.sampled_from([None, (3.0, 15.0)]),
    st.tuples(*[token_counts] * 6),
)
def test_the_reservation_covers_any_usage_within_its_limits(name, price, counts):
    plain, reads, writes, text, reasoning, slack = counts
    model = Model(name, None, price, 0, None, 1)
    usage = Usage(plain + reads + writes, text + reasoning, reads, writes, reasoning)
    reserved = model.compute_max_cost(usage.input_tokens + slack, usage.output_tokens)
    assert model.compute_cost(usage).usd <= reserved.usd + 1e-9


def test_no_listed_model_runs_uncapped_on_a_remote_server():
    for name, listing in load_litellm().model_cost.items():
        if listing.get("mode") == "chat" and not listing.get("output_cost_per_token"):
            model = Model(name, "https://models.example/v1", None, 0, None, 1)
            with pytest.raises(InputError, match="needs a cap"):
                model.require_cap(Caps([], None, None, None))


def test_every_provider_prefix_gets_the_placeholder_key_for_another_server():
    for provider in load_litellm().provider_list:
        name = f"{getattr(provider, 'value', provider)}/model"
        assert resolve_route(name, "http://127.0.0.1:1/v1", None).key == "none"


@given(
    st.sampled_from(
        ["authorization", "x-api-key", "api-key", "x-goog-api-key", "x-amz-security-token"]
    ),
    st.text("abcdef-", min_size=1),
)
def test_another_server_gets_no_credential_but_the_named_one(header, credential):
    route, url = Route("m", "http://127.0.0.1:1/v1", "named"), "http://127.0.0.1:1/v1/chat"
    assert route.find_violation(url, {header: credential})
    assert route.find_violation(f"{url}?key={credential}", {})
    assert not route.find_violation(url, {header: "named"})
    assert route.find_violation("http://127.0.0.1:2/v1/chat", {header: "named"})


def test_a_provider_key_reaches_only_its_provider(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "openai-key")
    monkeypatch.setenv("HF_API_BASE", "https://proxy.example/v1")
    route, headers = Route("m", None, None), {"authorization": "Bearer openai-key"}
    assert not route.find_violation("https://api.openai.com/v1/chat", headers)
    assert "OPENAI_API_KEY" in route.find_violation("https://provider.example/v1/chat", headers)
    assert "HF_API_BASE" in route.find_violation("https://proxy.example/v1", {"api-key": "other"})
    assert resolve_route("gpt-4o", "https://api.openai.com/v1", None).key == "openai-key"
    assert resolve_route("gpt-4o", "http://api.openai.com/v1", None).key == "none"


def test_the_drafters_server_does_not_inherit_the_solvers_key():
    values = {"model": "a", "api_base": "http://127.0.0.1:1", "api_key_env": "SOLVER_KEY"}
    values |= {"drafter_model": "b", "drafter_api_base": "http://127.0.0.1:2"}
    assert Model.for_drafting(Settings.from_values(values)).resolve_route().key == "none"


@pytest.mark.parametrize("key", ["sk-proj-abc", "gsk_" + "a1B2" * 12])
def test_a_key_in_place_of_its_variable_is_refused_without_being_shown(key):
    with pytest.raises(InputError, match="api_key_env") as raised:
        Settings.from_values({"model": "m", "api_key_env": key})
    assert key not in str(raised.value)


@pytest.mark.parametrize("raised", [{}, {"reply_tokens": 9000, "initial_reply_tokens": 4096}])
def test_the_keys_of_released_sessions_stay_valid(raised):
    stored = {"model": "m", "temperature": 0.0, "reply_tokens": 4096}
    settings, ask = Settings.from_values(stored | raised), Ask([ChatMessage("user", "p")], 2)
    assert AttemptConfig(settings).key == compute_digest("(20000, ('m', 0.0, 4096, 64000), '')")[:8]
    encoded = msgspec.json.encode(["m", 0.0, 4096, ask.messages, 2, "s"]).decode()
    assert compute_reply_key(Model.for_solving(settings), ask, "s") == compute_digest(encoded)[:32]
