"""The restorer's gRPC servicer."""

from deltos_core.documentary import (
    DEFAULT_CANDIDATE_COUNT,
    Edition,
    EditionOptions,
)
from deltos_protos.v1 import restorer_pb2 as pb
from deltos_services.restorer.engine import RestorerEngine
from deltos_services.serving.servicers.editions import EditionServicer
from deltos_services.serving.settings import ServiceSettings


class RestorerServicer(EditionServicer[RestorerEngine]):
    def __init__(self, settings: ServiceSettings) -> None:
        super().__init__(settings, RestorerEngine)

    def warm_up(self, engine: RestorerEngine, text: str) -> None:
        next(engine.iter_restored_gaps(Edition(text), EditionOptions("restorer", 1)))

    async def Restore(self, request: pb.RestoreRequest) -> pb.RestoreResponse:
        response = pb.RestoreResponse()
        top = request.top if request.HasField("top") else DEFAULT_CANDIDATE_COUNT
        await self.fill_response(
            response, request, EditionOptions("restorer", top, saliency=request.saliency)
        )
        return response

    async def ListRestorers(self, _: pb.ListRestorersRequest) -> pb.ListRestorersResponse:
        return pb.ListRestorersResponse(models=self.list_models())
