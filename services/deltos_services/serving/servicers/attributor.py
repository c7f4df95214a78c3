"""The attributor's gRPC servicer."""

from deltos_core.documentary import (
    DEFAULT_PARALLEL_COUNT,
    DEFAULT_PLACE_COUNT,
    Edition,
    EditionOptions,
)
from deltos_protos.v1 import attributor_pb2 as pb
from deltos_services.attributor.engine import AttributorEngine
from deltos_services.serving.servicers.editions import EditionServicer
from deltos_services.serving.settings import ServiceSettings


class AttributorServicer(EditionServicer[AttributorEngine]):
    def __init__(self, settings: ServiceSettings) -> None:
        super().__init__(settings, AttributorEngine)

    def warm_up(self, engine: AttributorEngine, text: str) -> None:
        engine.attribute(Edition(text), EditionOptions("attributor", 1))

    async def Attribute(self, request: pb.AttributeRequest) -> pb.AttributeResponse:
        response = pb.AttributeResponse()
        top = request.top if request.HasField("top") else DEFAULT_PLACE_COUNT
        parallels = request.parallels if request.HasField("parallels") else DEFAULT_PARALLEL_COUNT
        await self.fill_response(
            response, request, EditionOptions("attributor", top, parallels, request.saliency)
        )
        return response

    async def ListAttributors(self, _: pb.ListAttributorsRequest) -> pb.ListAttributorsResponse:
        return pb.ListAttributorsResponse(models=self.list_models())
