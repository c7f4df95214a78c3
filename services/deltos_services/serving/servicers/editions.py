"""The base class of the restorer's and the attributor's servicers."""

from collections.abc import Callable
from pathlib import Path

from deltos_core import grpc_codec
from deltos_core.documentary import EditionOptions
from deltos_core.grpc_codec import editions
from deltos_core.model_registry import Device
from deltos_protos.v1.attributor_pb2 import AttributeRequest, AttributeResponse
from deltos_protos.v1.restorer_pb2 import RestoreRequest, RestoreResponse
from deltos_services import pipeline
from deltos_services.serving.round_robin_scheduler import RoundRobinScheduler, Steps
from deltos_services.serving.servicers.base import Servicer, check_text_count
from deltos_services.serving.settings import ServiceSettings


class EditionServicer[E: pipeline.Restorer | pipeline.Attributor](Servicer[E]):
    """Schedules requests round-robin, one edition or gap at a time, and cancels between steps.

    There is no dynamic batching: the beam of one gap is already a batch.
    """

    def __init__(
        self, settings: ServiceSettings, engine_class: Callable[[Path, Device], E]
    ) -> None:
        super().__init__(settings, engine_class)
        self._scheduler = RoundRobinScheduler()

    async def fill_response(
        self,
        response: RestoreResponse | AttributeResponse,
        request: RestoreRequest | AttributeRequest,
        options: EditionOptions,
    ) -> None:
        options.validate()
        check_text_count(request.editions)
        engine, model = self.get_engine(request.model)
        response.models.append(grpc_codec.encode_model(model))

        def process_editions() -> Steps[None]:
            for index, edition in enumerate(map(editions.decode_edition, request.editions)):
                if index:
                    yield
                self.metrics.record_batch(1, len(edition.text.split()))
                result = yield from pipeline.process_edition(engine, edition, options)
                response.results.add(**editions.get_result_fields(result))

        await self._scheduler.run_steps(process_editions())
