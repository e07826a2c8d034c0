"""Real litellm, over HTTP, against a loopback server with scripted replies and faults."""

import asyncio
import dataclasses
import threading
import time
from email.utils import formatdate

import pytest
from support import ModelServer, create_completion, create_error_response

from leanevo.core.agents.protocol import Ask, ChatMessage
from leanevo.core.budget import Account, Caps, Spend, get_spend
from leanevo.core.errors import CapReachedError, InputError, ServiceError
from leanevo.core.llm import retry
from leanevo.core.llm.gateway import Gateway, Payer
from leanevo.core.llm.model import Model
from leanevo.sessions.recorder import open_recorder
from leanevo.sessions.records import Event, Reply
from leanevo.sessions.session import Session

KEY = "a-key-that-must-stay-here"


class ModelClient:
    def __init__(self, session, recorder, server):
        self.session, self.recorder = session, recorder
        self.model = Model("local", server.address, (1000.0, 2000.0), 0, 100, 30, "SERVER_KEY")
        self.caps = Caps(["main"], None, None, None)
        self.payer = Payer(Account(session, recorder, lambda: self.caps), "main", "test")
        self.gateway = Gateway(session, recorder)

    def request_reply(self, text="prove it", sample=0):
        return self.gateway.request_reply(
            self.model, Ask([ChatMessage("user", text)], sample), "", self.payer
        )

    @property
    def total_spend(self):
        return get_spend(self.session, ["main"])


@pytest.fixture
async def model_client(server, tmp_path, monkeypatch):
    monkeypatch.setattr(retry, "INITIAL_BACKOFF_SECONDS", 0.01)
    monkeypatch.setenv("SERVER_KEY", KEY)
    with Session.create_new(tmp_path, []) as session:
        async with open_recorder(session) as recorder:
            yield ModelClient(session, recorder, server)


async def test_a_call_is_paid_once_and_a_new_sample_is_paid_again(model_client, server):
    replies = [
        *await asyncio.gather(model_client.request_reply(), model_client.request_reply()),
        await model_client.request_reply(),
    ]
    assert {reply.text for reply in replies} == {"by omega"} and len(server.requests) == 1
    assert model_client.total_spend == Spend(0, 70, pytest.approx(0.09))
    await model_client.request_reply(sample=1)
    assert len(server.requests) == 2 and server.requests[0]["temperature"] == 0


@pytest.mark.parametrize(
    ("response", "problem", "tokens"),
    [
        (create_completion("by om", "length"), "truncated", 70),
        (create_completion(None, "length"), "truncated", 70),
        (create_completion(None), "empty", 70),
        (create_completion("", "content_filter"), "refused", 70),
        (create_completion("by omega", "eos"), "", 70),
        (create_completion("by omega", usage=None), "", 128 + len("by omega")),
        (
            create_error_response(400, "This model's maximum context length is 8 tokens"),
            "refused",
            0,
        ),
    ],
)
async def test_an_unusual_reply_is_classified_and_charged(
    model_client, server, response, problem, tokens
):
    server.set_responses(response)
    reply = await model_client.request_reply()
    assert (reply.problem, model_client.total_spend.tokens, len(server.requests)) == (
        problem,
        tokens,
        1,
    )


@pytest.mark.parametrize(
    "header", [lambda: "0.6", lambda: formatdate(time.time() + 2, usegmt=True)]
)
async def test_retry_after_is_honoured_and_costs_nothing(model_client, server, header):
    await model_client.request_reply("load the library")
    server.set_responses(
        create_error_response(429, "slow down", Retry_After=header()), create_completion("by rfl")
    )
    assert (await model_client.request_reply()).text == "by rfl"
    assert model_client.total_spend.tokens == 140
    assert server.requests[2]["at"] - server.requests[1]["at"] >= 0.6


async def test_rate_limits_and_failures_that_are_not_consecutive_are_retried(model_client, server):
    two_faults_then_reply = [
        create_error_response(500),
        create_error_response(503),
        create_completion("a"),
    ]
    server.set_responses(
        *[create_error_response(429)] * 4, *two_faults_then_reply, *two_faults_then_reply
    )
    assert [(await model_client.request_reply(text)).text for text in "xy"] == ["a", "a"]


@pytest.mark.parametrize(
    ("response", "request_count"),
    [
        (create_error_response(500), 6),
        (create_error_response(429, "You exceeded your current quota"), 3),
        (create_error_response(401, f"bad {KEY}"), 3),
        (
            create_error_response(
                400, "Your credit balance is too low to access the Anthropic API."
            ),
            3,
        ),
        (create_error_response(400, "An error that nobody has seen before"), 3),
        (create_error_response(400, "The input is too long for your remaining balance"), 3),
        ((200, {"error": {"code": 402, "message": "Insufficient credits"}}, {}), 3),
    ],
)
async def test_a_persistent_service_fault_stores_nothing(
    model_client, server, response, request_count
):
    server.set_responses(response)
    for text in "xy":
        with pytest.raises(ServiceError, match="keeps failing") as raised:
            await model_client.request_reply(text)
    assert (len(server.requests), model_client.total_spend.tokens) == (request_count, 0)
    assert KEY not in str(raised.value) and not model_client.session.list_records(Reply)


@pytest.mark.parametrize(
    "response",
    [(*create_completion("slow")[:2], {"trickle": 1}), (200, {"choices": [], "id": "c"}, {})],
)
async def test_an_unanswered_call_times_out_and_may_have_been_billed(
    model_client, server, response
):
    await model_client.request_reply("load the library")
    model_client.model = dataclasses.replace(model_client.model, timeout_seconds=0.5)
    server.set_responses(response, create_completion("by rfl"))
    assert (await model_client.request_reply()).text == "by rfl"
    assert model_client.total_spend.tokens == 70 + (128 + 100) + 70


async def test_a_model_that_refuses_a_temperature_is_asked_without(model_client, server):
    server.respond = lambda body: (
        create_error_response(400, "temperature is fixed")
        if "temperature" in body
        else create_completion("ok")
    )
    assert [(await model_client.request_reply(text)).text for text in "xy"] == ["ok", "ok"]
    assert len(server.requests) == 3


@pytest.mark.parametrize(
    ("status", "error"), [(401, InputError), (404, InputError), (402, ServiceError)]
)
async def test_a_failed_probe_costs_one_request(model_client, server, status, error):
    server.set_responses(create_error_response(status, "no such thing"))
    with pytest.raises(error, match=r"^local does not answer: .*no such thing.*Check"):
        await model_client.gateway.probe_model(model_client.model, model_client.payer)
    assert len(server.requests) == 1


@pytest.mark.parametrize("cap", [{"tokens": 1500}, {"usd": 2.0}])
async def test_concurrent_calls_never_exceed_a_cap_and_raising_it_pays_nothing_twice(
    model_client, server, cap
):
    server.respond = lambda body: time.sleep(0.05) or create_completion("x", usage=(100, 100))
    model_client.caps = dataclasses.replace(model_client.caps, **cap)
    results = await asyncio.gather(
        *(model_client.request_reply(str(n)) for n in range(12)), return_exceptions=True
    )
    ((unit, limit),) = cap.items()
    assert 0.8 * limit < getattr(model_client.total_spend, unit) <= limit
    assert model_client.total_spend.tokens == 200 * len(server.requests)
    assert f"--max-{unit}" in str(next(r for r in results if isinstance(r, CapReachedError)))
    model_client.caps = Caps(["main"], None, None, None)
    await asyncio.gather(*(model_client.request_reply(str(n)) for n in range(12)))
    assert len(server.requests) == 12


async def test_a_reply_is_stored_after_its_caller_is_cancelled(model_client, server):
    server.respond = lambda body: time.sleep(0.2) or create_completion("kept")
    caller = asyncio.ensure_future(model_client.request_reply())
    while not server.requests:
        await asyncio.sleep(0.01)
    caller.cancel()
    await model_client.gateway.drain_calls(30)
    assert (await model_client.request_reply()).text == "kept" and len(server.requests) == 1


async def test_a_key_that_a_server_echoes_is_not_stored(model_client, server, tmp_path):
    server.set_responses(
        create_error_response(500, f"header was {KEY}"), create_completion(f"your key is {KEY}")
    )
    assert (await model_client.request_reply()).text == "your key is [hidden]"
    assert server.requests[0]["headers"]["authorization"] == f"Bearer {KEY}"
    assert not any(KEY.encode() in path.read_bytes() for path in tmp_path.iterdir())


@pytest.mark.parametrize(
    ("name", "address", "price", "caps", "refusal"),
    [
        ("gpt-4o", None, None, {}, "needs a cap"),
        ("gpt-4o", None, None, {"heartbeats": 5}, "needs a cap"),
        ("gpt-4o", "http://127.0.0.1:1/v1", None, {}, "needs a cap"),
        ("unlisted", "https://models.example/v1", None, {}, "needs a cap"),
        ("unlisted", "http://127.0.0.1:1/v1", None, {"usd": 1}, "no known price"),
        ("unlisted", "http://127.0.0.1:1/v1", (1, 2), {}, "needs a cap"),
        ("unlisted", "http://127.0.0.1:1/v1", (1, 2), {"usd": 1}, None),
        ("unlisted", "http://localhost:1/v1", None, {}, None),
        ("openai/gpt-4o", None, None, {"usd": 1}, None),
        ("ollama/llama3", None, None, {}, None),
        ("ollama/llama3", "https://models.example", None, {}, "needs a cap"),
        ("ollama/llama3", "https://models.example", None, {"usd": 1}, "no known price"),
        ("ollama/llama3", "https://models.example", (0, 0), {}, None),
        ("together_ai/gpt-4o", None, None, {"usd": 1}, "no known price"),
    ],
)
def test_a_paid_model_needs_an_enforceable_cap(name, address, price, caps, refusal):
    """No request is made."""
    model = Model(name, address, price, 0, 1, 1)
    configured_caps = dataclasses.replace(Caps([], None, None, None), **caps)
    if refusal:
        with pytest.raises(InputError, match=refusal):
            model.require_cap(configured_caps)
    else:
        assert model.require_cap(configured_caps) is None


def build_response(**usage):
    status, body, headers = create_completion("by omega")
    return status, body | {"usage": body["usage"] | usage}, headers


def replace_model(model_client, **changes):
    model_client.model = dataclasses.replace(model_client.model, **changes)


async def request_concurrently(model_client, count):
    return await asyncio.gather(
        *(model_client.request_reply(str(n)) for n in range(count)), return_exceptions=True
    )


@pytest.mark.parametrize("status", [500, 503, 529])
async def test_simultaneous_failures_count_once(model_client, server, status):
    barrier = threading.Barrier(8, timeout=60)

    def respond(body):
        if len(server.requests) > 24:
            return create_completion("ok")
        barrier.wait()
        return create_error_response(status, "Overloaded")

    server.respond = respond
    assert [reply.text for reply in await request_concurrently(model_client, 8)] == ["ok"] * 8
    assert len(model_client.session.list_records(Event, kind="model_fault")) == 3


async def test_a_probe_is_retried_after_a_server_error(model_client, server):
    server.set_responses(
        create_error_response(529), create_error_response(503), create_completion("OK")
    )
    await model_client.gateway.probe_model(model_client.model, model_client.payer)
    assert len(server.requests) == 3


@pytest.mark.parametrize("finish_reason", ["error", "insufficient_system_resource", "abort"])
async def test_a_generation_that_the_service_aborts_is_charged_and_retried(
    model_client, server, finish_reason
):
    server.set_responses(create_completion("by om", finish_reason), create_completion("by omega"))
    assert ((await model_client.request_reply()).text, model_client.total_spend.tokens) == (
        "by omega",
        140,
    )


async def test_a_reply_limit_above_the_context_is_not_the_agents_fault(model_client, server):
    replace_model(model_client, reply_tokens=4096)
    server.set_responses(
        create_error_response(400, "Maximum context length is 2048. 4096 are in the completion.")
    )
    with pytest.raises(ServiceError, match="reply_tokens = 4096 is too high"):
        await model_client.request_reply()


@pytest.mark.parametrize(
    ("name", "usage", "expected_usd"),
    [
        ("gpt-4o-mini", {"total_tokens": 1070}, 50 * 0.15 + 1020 * 0.6),
        ("gpt-4o-mini", {"completion_tokens_details": {"reasoning_tokens": 1000}}, 7.5 + 612),
        ("gpt-4o-mini", {"completion_tokens_details": {"reasoning_tokens": 10}}, 7.5 + 12),
        ("gpt-4o-mini", {"prompt_tokens_details": {"cached_tokens": 40}}, 1.5 + 3 + 12),
        ("gpt-4o-mini", {"cache_creation_input_tokens": 40}, 7.5 + 12),
        ("claude-sonnet-4-5", {"cache_creation_input_tokens": 40}, 30 + 40 * 3.75 + 300),
        ("claude-sonnet-4-5", {"cache_read_input_tokens": 1000}, 150 + 1000 * 0.3 + 300),
        ("openai/gemini/gemini-2.5-pro", {"prompt_tokens": 300_000}, 300_000 * 2.5 + 20 * 15),
        ("openrouter/unlisted/model", {"cost": 0.25}, 250_000),
    ],
)
async def test_the_charge_equals_the_providers_price(
    model_client, server, name, usage, expected_usd
):
    """`expected_usd` is in millionths."""
    replace_model(model_client, name=name, price=None)
    server.set_responses(build_response(**usage))
    await model_client.request_reply()
    assert model_client.total_spend.usd == pytest.approx(expected_usd / 1e6)


async def test_separate_reasoning_within_the_limit_still_limits_concurrency(model_client, server):
    replace_model(model_client, price=(1.0, 10.0))
    model_client.caps = dataclasses.replace(model_client.caps, usd=0.25)
    server.set_responses(*[build_response(total_tokens=80)] * 4, build_response(total_tokens=6070))
    await request_concurrently(model_client, 16)
    assert 0.15 < model_client.total_spend.usd <= 0.25


async def test_the_cap_holds_when_first_replies_exceed_their_reservations(model_client, server):
    replace_model(model_client, price=(1.0, 10.0))
    model_client.caps = dataclasses.replace(model_client.caps, usd=0.25)
    server.set_responses(build_response(total_tokens=6070))
    results = await request_concurrently(model_client, 8)
    assert model_client.total_spend.usd == pytest.approx(len(server.requests) * 0.06025)
    assert 0.15 < model_client.total_spend.usd <= 0.25 and isinstance(results[-1], CapReachedError)
    model_client.gateway = Gateway(model_client.session, model_client.recorder)
    with pytest.raises(CapReachedError):
        await model_client.request_reply("after a restart")


@pytest.mark.parametrize(
    ("name", "expected_limit"), [("gpt-5", 32768), ("gpt-4o", 4096), ("local", 4096)]
)
async def test_the_default_limit_and_temperature_are_recorded_as_sent(
    model_client, server, name, expected_limit
):
    replace_model(model_client, name=name, reply_tokens=None)
    await model_client.request_reply()
    await model_client.request_reply("another")
    sent, (event,) = (
        server.requests[0],
        model_client.session.list_records(Event, kind="model_request"),
    )
    assert sent.get("max_tokens", sent.get("max_completion_tokens")) == expected_limit
    assert event.data["temperature"] == sent.get("temperature") == (None if name == "gpt-5" else 0)
    assert event.data["parameters"].items() <= sent.items()


@pytest.mark.parametrize(
    ("response", "message"),
    [
        (create_completion("by", "length"), "reply_tokens = 100"),
        (create_completion(""), "empty replies"),
    ],
)
async def test_only_a_run_of_incomplete_replies_pauses(model_client, server, response, message):
    server.set_responses(*[response] * 7, create_completion("by omega"), response)
    for number in range(15):
        await model_client.request_reply(str(number))
    for text in "xy":
        with pytest.raises(ServiceError, match=message):
            await model_client.request_reply(text)
    assert len(server.requests) == 16


PROVIDERS = ["openai", "anthropic", "gemini", "groq", "mistral", "deepseek", "xai", "openrouter"]
PROVIDERS += ["together_ai", "hosted_vllm", "litellm_proxy", "azure", "ollama_chat", "cohere_chat"]


@pytest.mark.parametrize("provider", PROVIDERS)
@pytest.mark.parametrize("api_key_env", [None, "SERVER_KEY"])
async def test_another_server_gets_only_the_named_key(
    model_client, server, monkeypatch, provider, api_key_env
):
    for name in PROVIDERS:
        monkeypatch.setenv(f"{name.upper().removesuffix('_CHAT')}_API_KEY", f"provider-key-{name}")
    replace_model(model_client, name=f"{provider}/model", api_key_env=api_key_env)
    server.set_responses(create_error_response(401))
    with pytest.raises(InputError):
        await model_client.gateway.probe_model(model_client.model, model_client.payer)
    (request,) = server.requests
    assert "provider-key" not in str(request) and (KEY in str(request)) == bool(api_key_env)


@pytest.mark.parametrize("variable", ["OPENAI_BASE_URL", "OPENAI_API_BASE", "GROQ_API_BASE"])
async def test_a_server_from_the_environment_gets_no_provider_key(
    model_client, server, monkeypatch, variable
):
    provider = variable.partition("_")[0]
    monkeypatch.setenv(variable, server.address)
    monkeypatch.setenv(f"{provider}_API_KEY", "provider-key")
    replace_model(model_client, name=f"{provider.lower()}/model", api_base=None, api_key_env=None)
    assert model_client.model.resolve_route().address == server.address
    assert (await model_client.request_reply()).text == "by omega"
    assert "provider-key" not in str(server.requests)


@pytest.mark.parametrize("name", ["local", "anthropic/model", "gemini/model", "azure/model"])
async def test_a_redirect_is_not_followed(model_client, server, name):
    replace_model(model_client, name=name)
    with ModelServer() as target:
        server.set_responses(
            create_error_response(307, Location=f"{target.address}/chat/completions")
        )
        with pytest.raises(InputError, match="redirects"):
            await model_client.gateway.probe_model(model_client.model, model_client.payer)
    assert not target.requests


async def test_an_unset_key_variable_is_named(model_client, server):
    replace_model(model_client, api_key_env="UNSET_KEY")
    with pytest.raises(InputError, match="UNSET_KEY"):
        await model_client.request_reply()
    assert not server.requests and model_client.total_spend.tokens == 0
